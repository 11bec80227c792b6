//===- MMA.cpp - The tensor-core instruction of a GEMM --------------------===//

#include "Tile/IR/MMA.h"
#include "Tile/IR/OpLayouts.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

#include "Tile/IR/MMA.cpp.inc"

int tile::getKDim(GemmOp op, GemmOperand operand) {
  return operand == GemmOperand::A ? !op.getTransposeA() : op.getTransposeB();
}

MMAAttrInterface tile::getInstruction(GemmOp op) {
  return dyn_cast_if_present<MMAAttrInterface>(op.getMmaAttr());
}

std::optional<std::string> tile::findMisfit(GemmOp op,
                                            MMAAttrInterface instruction) {
  for (GemmOperand operand : {GemmOperand::A, GemmOperand::B}) {
    Type given = getElementTypeOrSelf(getMatrix(op, operand));
    Type taken = instruction.getElementType(operand);
    if (taken.isTF32() ? !given.isF32() || op.getPrecision() != Precision::TF32
                       : taken != given)
      return "the instruction does not take " +
             std::string(given.isF32() ? "exact " : "") + getDtypeName(given);
  }
  MMAShape shape = instruction.getShape();
  ShapedType c = op.getC().getType();
  if (c.getNumElements() == 0 || op.getK() == 0)
    return "it is empty";
  if (c.getDimSize(0) % shape.m != 0 || c.getDimSize(1) % shape.n != 0)
    return "C is " + formatShape(c.getShape()) + ", not a multiple of " +
           formatShape({shape.m, shape.n});
  Type accumulator = instruction.getElementType(GemmOperand::C);
  if (getElementBytes(c) > getElementBytes(accumulator) ||
      c.getElementType().isInteger() != accumulator.isInteger())
    return "they do not accumulate " +
           getDtypeName(getElementTypeOrSelf(op.getA())) + " in " +
           getDtypeName(c.getElementType());
  if (op.getK() % shape.k != 0)
    return "K is " + std::to_string(op.getK()) + ", not a multiple of " +
           std::to_string(shape.k);
  return std::nullopt;
}

static WarpSplit toSplit(ArrayRef<int64_t> numbers) {
  return {numbers[0], numbers[1], numbers[2]};
}

WarpSplit tile::getWarpSplit(GemmOp op) { return toSplit(*op.getSplit()); }

Layout tile::getOperandLayout(GemmOp op, GemmOperand operand) {
  return getInstruction(op).getOperandLayout(op, operand, getWarpSplit(op));
}

/// Whether each part of C is a whole number of instructions.
static bool dividesC(GemmOp op, WarpSplit split) {
  MMAShape shape = getInstruction(op).getShape();
  ShapedType c = op.getC().getType();
  return c.getDimSize(0) % (split.rows * shape.m) == 0 &&
         c.getDimSize(1) % (split.columns * shape.n) == 0;
}

LogicalResult tile::verifyInstruction(GemmOp op) {
  MMAAttrInterface instruction = getInstruction(op);
  if (!instruction && op.getMmaAttr())
    return op.emitOpError("expects a tensor-core instruction, but got ")
           << op.getMmaAttr();
  if (std::optional<std::string> misfit =
          instruction ? findMisfit(op, instruction) : std::nullopt)
    return op.emitOpError("cannot use these tensor cores: ") << *misfit;
  std::optional<ArrayRef<int64_t>> split = op.getSplit();
  if (!split)
    return success();
  if (!instruction)
    return op.emitOpError("expects an instruction to go with its split");
  auto kernel = op->getParentOfType<KernelOp>();
  int64_t threads = kernel ? kernel.getThreadCount() : 0;
  if (split->size() != 3 ||
      llvm::any_of(*split, [&](int64_t n) { return n < 1 || n > threads; }) ||
      toSplit(*split).getGroupCount() * instruction.getThreadCount() >
          threads ||
      !dividesC(op, toSplit(*split)))
    return op.emitOpError("expects a split into rows, columns and repeats that "
                          "fits C and the block, but got ")
           << *split;
  for (auto [position, matrix] : llvm::enumerate(op.getMatrices())) {
    LayoutAttr held = getLayout(matrix.getDefiningOp());
    Layout needed = getOperandLayout(op, static_cast<GemmOperand>(position));
    if (held && held.getValue() != needed)
      return op.emitOpError("expects ")
             << StringRef("ABC").substr(position, 1) << " to have the layout "
             << LayoutAttr::get(op.getContext(), needed.getDigits())
             << ", but it has " << held;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// LayoutConstraintOpInterface, in which a choice is a split
//===----------------------------------------------------------------------===//

/// The splits that keep the most threads busy, from the most rows to the
/// fewest. Under `full_row` and `full_col`, only the one that the policy asks
/// for.
SmallVector<Attribute> GemmOp::getLayoutChoices(int64_t threads) {
  MMAAttrInterface instruction = getInstruction(*this);
  if (!instruction || threads % instruction.getThreadCount() != 0)
    return {};
  int64_t groups = threads / instruction.getThreadCount();
  SmallVector<Attribute> choices;
  for (int64_t busy = groups; choices.empty() && busy >= 1; --busy)
    for (int64_t rows = busy; groups % busy == 0 && rows >= 1; --rows)
      if (busy % rows == 0 && dividesC(*this, {rows, busy / rows}))
        choices.push_back(DenseI64ArrayAttr::get(
            getContext(), {rows, busy / rows, groups / busy}));
  if (getPolicy() == WarpPolicy::Square || choices.empty())
    return choices;
  return {getPolicy() == WarpPolicy::FullRow ? choices.front()
                                             : choices.back()};
}

OpOperand &GemmOp::getAnchorOperand() { return getCMutable(); }

Layout GemmOp::getRequiredLayout(Attribute choice, OpOperand &operand) {
  return getInstruction(*this).getOperandLayout(
      *this, static_cast<GemmOperand>(operand.getOperandNumber()),
      toSplit(cast<DenseI64ArrayAttr>(choice)));
}

bool GemmOp::acceptsScope(OpOperand &operand, Scope scope) {
  MMAAttrInterface instruction = getInstruction(*this);
  return !instruction ||
         instruction.acceptsScope(
             static_cast<GemmOperand>(operand.getOperandNumber()), scope);
}

void GemmOp::setLayoutChoice(Attribute choice) {
  setSplitAttr(cast<DenseI64ArrayAttr>(choice));
}
