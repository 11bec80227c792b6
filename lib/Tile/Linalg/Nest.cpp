//===- Nest.cpp - Recognise the linalg ops that can become kernels --------===//

#include "Nest.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using linalg::LinalgOp;

/// Upstream gives an element of 4 bits a byte, where a program's tensors pack
/// it.
static bool isScalar(Type type) {
  return (isScalarType(type) && !isSubByte(type)) || type.isIndex();
}

bool tile::isParameterType(Type type) {
  return isScalar(type) || (isBufferType(type) && !isSubByte(type) &&
                            !cast<MemRefType>(type).getMemorySpace());
}

bool tile::isScalarArithmetic(Operation *op) {
  if (auto narrow = dyn_cast<arith::TruncFOp>(op);
      narrow && narrow.getRoundingmode())
    return false;
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         !isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op) &&
         op->getNumResults() == 1 && isScalar(op->getResultTypes()[0]) &&
         llvm::all_of(op->getOperandTypes(), isScalar);
}

static std::optional<unsigned> getLoop(AffineExpr index) {
  if (auto dim = dyn_cast<AffineDimExpr>(index))
    return dim.getPosition();
  return std::nullopt;
}

static SmallVector<unsigned> getLoops(LinalgOp op, OpOperand &operand) {
  SmallVector<unsigned> loops;
  for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults())
    if (std::optional<unsigned> loop = getLoop(index))
      loops.push_back(*loop);
  return loops;
}

std::optional<unsigned> Nest::getFastestLoop(OpOperand &operand) {
  SmallVector<unsigned> loops = getLoops(op, operand);
  return loops.empty() ? std::nullopt : std::optional(loops.back());
}

static Value getAllocation(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

/// Whether the order of the iterations could show, because `output` shares
/// memory with another operand in any way but element for element.
static bool overlapsOperand(LinalgOp op, OpOperand &output) {
  return llvm::any_of(op->getOpOperands(), [&](OpOperand &other) {
    if (&other == &output ||
        getAllocation(other.get()) != getAllocation(output.get()))
      return false;
    return other.get() != output.get() || op.isDpsInit(&other) ||
           op.getNumReductionLoops() != 0 ||
           op.getMatchingIndexingMap(&other) !=
               op.getMatchingIndexingMap(&output);
  });
}

static bool isSupported(LinalgOp op) {
  if (!op.hasPureBufferSemantics() || op.getNumDpsInits() == 0 ||
      !llvm::all_of(op->getOperandTypes(), isParameterType) ||
      !llvm::all_of(op.getBlock()->getArgumentTypes(), isScalar))
    return false;
  for (Operation &inner : op.getBlock()->without_terminator())
    if (!isa<linalg::IndexOp>(inner) && !isScalarArithmetic(&inner))
      return false;
  for (AffineMap map : op.getIndexingMapsArray())
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
      return false;

  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  return llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
    SmallVector<unsigned> loops = getLoops(op, output);
    llvm::sort(loops);
    return loops == parallel && !overlapsOperand(op, output);
  });
}

/// The binary op that yields the one output's new value from its old one, which
/// nothing else reads.
static Operation *getAccumulation(LinalgOp op) {
  Value old = op.getBlock()->getArguments().back();
  if (op.getNumDpsInits() != 1 || !old.hasOneUse())
    return nullptr;
  Operation *user = *old.user_begin();
  Value yielded = op.getBlock()->getTerminator()->getOperand(0);
  return yielded.getDefiningOp() == user && user->getNumOperands() == 2
             ? user
             : nullptr;
}

static std::optional<Combiner> matchCombiner(Operation *step) {
  if (step->getResultTypes()[0].isInteger(1))
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<Combiner>>(step)
      .Case<arith::AddFOp, arith::AddIOp>([](auto) { return Combiner::Add; })
      .Case([](arith::MaximumFOp) { return Combiner::Maximum; })
      .Case([](arith::MinimumFOp) { return Combiner::Minimum; })
      .Case([](arith::MaxSIOp) { return Combiner::Max; })
      .Case([](arith::MinSIOp) { return Combiner::Min; })
      .Default(std::nullopt);
}

/// The input that `operand` is, perhaps widened as `tile.gemm` would widen it.
static OpOperand *getGemmOperand(LinalgOp op, Value operand) {
  if (isa_and_present<arith::ExtFOp, arith::ExtSIOp>(operand.getDefiningOp()))
    operand = operand.getDefiningOp()->getOperand(0);
  auto argument = dyn_cast<BlockArgument>(operand);
  if (!argument || argument.getOwner() != op.getBlock() ||
      operand.getType().isInteger(1))
    return nullptr;
  return op.getMatchingOpOperand(argument);
}

static std::optional<Nest::Gemm> matchGemm(Nest &nest, Operation *sum) {
  Operation *times =
      sum->getOperand(isa<BlockArgument>(sum->getOperand(0)) ? 1 : 0)
          .getDefiningOp();
  if (nest.reductions.size() != 1 ||
      !isa_and_present<arith::MulFOp, arith::MulIOp>(times))
    return std::nullopt;
  OpOperand *a = getGemmOperand(nest.op, times->getOperand(0));
  OpOperand *b = getGemmOperand(nest.op, times->getOperand(1));
  if (!a || !b ||
      getElementTypeOrSelf(a->get()) != getElementTypeOrSelf(b->get()))
    return std::nullopt;

  auto uses = [&](OpOperand *operand, unsigned loop) {
    return llvm::is_contained(getLoops(nest.op, *operand), loop);
  };
  // The last of the output's dimensions that only `operand` has.
  auto findOwn = [&](OpOperand *operand, OpOperand *other) {
    return llvm::find_if(llvm::reverse(nest.parallel), [&](unsigned loop) {
      return uses(operand, loop) && !uses(other, loop);
    });
  };
  auto m = findOwn(a, b);
  auto n = findOwn(b, a);
  unsigned k = nest.reductions.front();
  if (m == nest.parallel.rend() || n == nest.parallel.rend() || !uses(a, k) ||
      !uses(b, k))
    return std::nullopt;
  // A transposed output is the GEMM of the operands in the other order.
  return n < m ? Nest::Gemm{a, b, *m, *n, k} : Nest::Gemm{b, a, *n, *m, k};
}

static Operation *findFill(LinalgOp op) {
  Operation *before = op->getPrevNode();
  while (before && (isMemoryEffectFree(before) ||
                    hasSingleEffect<MemoryEffects::Allocate>(before)))
    before = before->getPrevNode();
  auto fill = dyn_cast_if_present<linalg::FillOp>(before);
  if (!fill || op.getNumDpsInits() != 1)
    return nullptr;
  OpOperand &output = *op.getDpsInitOperand(0);
  // With a pinned dimension, the op writes only part of what was filled.
  bool isWhole = op.getMatchingIndexingMap(&output).isProjectedPermutation();
  return isWhole && fill.output() == output.get() &&
                 fill.value().getType() == getElementTypeOrSelf(output.get())
             ? before
             : nullptr;
}

std::optional<Nest> Nest::match(Operation *op) {
  Nest nest;
  nest.op = dyn_cast<LinalgOp>(op);
  if (!nest.op || !isSupported(nest.op))
    return std::nullopt;
  nest.parallel = getLoops(nest.op, *nest.op.getDpsInitOperand(0));
  nest.op.getReductionDims(nest.reductions);
  if (nest.reductions.empty())
    return nest;

  nest.fill = findFill(nest.op);
  if (Operation *step = getAccumulation(nest.op)) {
    nest.combiner = matchCombiner(step);
    if (nest.combiner == Combiner::Add)
      nest.gemm = matchGemm(nest, step);
  }
  return nest;
}
