//===- TensorCores.cpp - Matrix instructions and their layouts ------------===//

#include "NVIDIA/TensorCores.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Utils/Addressing.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

struct TableEntry {
  bool (*takes)(Type);
  int64_t depth;
  unsigned firstArch;
};

} // namespace

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }
static bool isByte(Type type) { return type.isInteger(8); }

/// Deeper instructions come first.
constexpr TableEntry instructions[] = {
    {isHalf, 16, 80},
    {isHalf, 8, 80},
    {[](Type type) { return type.isTF32(); }, 8, 80},
    {[](Type type) { return type.isTF32(); }, 4, 80},
    {isByte, 32, 80},
    {isByte, 16, 80},
    {[](Type type) { return isa<Float8E4M3FNType, Float8E5M2Type>(type); }, 32,
     89},
};

static ShapedType getMatrixType(GemmOp op, Operand operand) {
  return cast<ShapedType>(getOperand(op, operand).getType());
}

int tile::getDepthDim(GemmOp op, Operand factor) {
  return factor == Operand::A ? !op.getTransposeA() : op.getTransposeB();
}

std::optional<MatrixInstruction> tile::chooseInstruction(GemmOp op,
                                                         std::string *reason) {
  auto refuse = [&](const Twine &why) {
    if (reason)
      *reason = why.str();
    return std::nullopt;
  };
  Builder b(op);
  auto getFactor = [&](Operand factor) -> Type {
    Type type = getMatrixType(op, factor).getElementType();
    return type.isF32() && op.getPrecision() == Precision::TF32
               ? b.getTF32Type()
               : type;
  };
  Type lhs = getFactor(Operand::A);
  Type rhs = getFactor(Operand::B);
  Type sum = lhs.isInteger() ? Type(b.getI32Type()) : b.getF32Type();
  ShapedType result = getMatrixType(op, Operand::C);
  int64_t depth =
      getMatrixType(op, Operand::A).getDimSize(getDepthDim(op, Operand::A));
  TargetAttr target = TargetAttr::lookup(op);
  if (op->getParentOfType<KernelOp>().getThreadCount() % warpSize != 0)
    return refuse("the block's threads are not whole warps");
  if (result.getNumElements() == 0 || depth == 0)
    return refuse("the product is empty");
  if (result.getDimSize(0) % MatrixInstruction::rows != 0 ||
      result.getDimSize(1) % MatrixInstruction::columns != 0)
    return refuse("C is " + formatShape(result.getShape()) +
                  ", not a multiple of 16x8");
  // Their code is unrolled, and such a sum is in local memory anyway.
  constexpr int64_t maxSumsPerThread = 2048;
  if (result.getNumElements() >
      maxSumsPerThread * op->getParentOfType<KernelOp>().getThreadCount())
    return refuse("C is far larger than the block's registers");
  if (getElementBytes(result) > 4 ||
      result.getElementType().isInteger() != sum.isInteger())
    return refuse("they do not sum " +
                  getDtypeName(getMatrixType(op, Operand::A).getElementType()) +
                  " in " + getDtypeName(result.getElementType()));

  int64_t shallowest = 0;
  for (const TableEntry &entry : instructions) {
    if (!entry.takes(lhs) || !entry.takes(rhs) || (isHalf(lhs) && lhs != rhs) ||
        getArchNumber(target) < entry.firstArch)
      continue;
    if (depth % entry.depth == 0)
      return MatrixInstruction{
          lhs, rhs, sum, entry.depth,
          4 / getElementBytes(getMatrixType(op, Operand::A))};
    shallowest = entry.depth;
  }
  if (shallowest != 0)
    return refuse("K is " + Twine(depth) + ", not a multiple of " +
                  Twine(shallowest));
  return refuse("on " + target.getArch() + " Tile uses none for " +
                (lhs.isF32() ? "exact " : "") +
                getDtypeName(getMatrixType(op, Operand::A).getElementType()));
}

static SmallVector<WarpSplit> getAllSplits(GemmOp op, int64_t threads) {
  ArrayRef<int64_t> shape = getMatrixType(op, Operand::C).getShape();
  int64_t warps = threads / warpSize;
  SmallVector<WarpSplit> splits;
  for (int64_t rows = warps; rows >= 1; --rows)
    for (int64_t columns = 1; rows * columns <= warps; ++columns)
      if (warps % (rows * columns) == 0 &&
          shape[0] % (rows * MatrixInstruction::rows) == 0 &&
          shape[1] % (columns * MatrixInstruction::columns) == 0)
        splits.push_back({rows, columns, warps / (rows * columns)});
  return splits;
}

SmallVector<WarpSplit> tile::getWarpSplits(GemmOp op, int64_t threads) {
  SmallVector<WarpSplit> splits = getAllSplits(op, threads);
  int64_t fewest = threads;
  for (const WarpSplit &split : splits)
    fewest = std::min(fewest, split.repeats);
  llvm::erase_if(
      splits, [&](const WarpSplit &split) { return split.repeats != fewest; });
  if (op.getPolicy() == WarpPolicy::Square || splits.empty())
    return splits;
  return {op.getPolicy() == WarpPolicy::FullRow ? splits.front()
                                                : splits.back()};
}

std::optional<WarpSplit> tile::findWarpSplit(GemmOp op, const Layout &layout) {
  for (const WarpSplit &split : getAllSplits(op, layout.getThreadCount()))
    if (getOperandLayout(op, Operand::C, split) == layout)
      return split;
  return std::nullopt;
}

WarpSplit tile::getWarpSplit(GemmOp op) {
  return *findWarpSplit(op, getFragmentLayout(op.getC()));
}

Layout tile::getOperandLayout(GemmOp op, Operand operand, WarpSplit split) {
  ArrayRef<int64_t> shape = getMatrixType(op, Operand::C).getShape();
  int64_t height = shape[0] / split.rows;
  int64_t width = shape[1] / split.columns;
  if (operand == Operand::C)
    return Layout({{4, 1, 2},
                   {8, 0, 1},
                   {split.rows, 0, height},
                   {split.columns, 1, width},
                   {split.repeats}});
  int depth = getDepthDim(op, operand);
  int across = 1 - depth;
  bool isLeft = operand == Operand::A;
  return Layout({{4, depth, 4 / getElementBytes(getMatrixType(op, operand))},
                 {8, across, 1},
                 {split.rows, isLeft ? across : Digit::replicated, height},
                 {split.columns, isLeft ? Digit::replicated : across, width},
                 {split.repeats}});
}

bool tile::canLoadMatrices(GemmOp op, Operand factor) {
  Value region = getOperand(op, factor);
  int64_t bytes = getElementBytes(region.getType());
  if (bytes != getElementBytes(getStorage(region).getType()))
    return false;
  // It transposes only 16-bit elements.
  if (!hasContiguousRows(region) ||
      (getDepthDim(op, factor) == 0 && bytes != 2))
    return false;
  int64_t piece = 16 / bytes;
  auto slice = region.getDefiningOp<SliceOp>();
  auto tile = cast<MemRefType>((slice ? slice.getSource() : region).getType());
  return tile.getShape().back() % piece == 0 &&
         (!slice ||
          getTrailingZeros(slice.getOrigin().back()) >= llvm::Log2_64(piece));
}
