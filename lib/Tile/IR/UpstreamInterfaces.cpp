//===- UpstreamInterfaces.cpp - What MLIR's own analyses ask --------------===//

#include "Tile/IR/Ops.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

using Bounds = std::optional<SmallVector<OpFoldResult>>;

/// `number` once for each coordinate of `loop`, in that coordinate's type.
static SmallVector<OpFoldResult> repeatConstant(Operation *loop,
                                                int64_t number) {
  return llvm::map_to_vector(loop->getRegion(0).getArgumentTypes(),
                             [&](Type type) -> OpFoldResult {
                               return IntegerAttr::get(type, number);
                             });
}

SmallVector<Region *> PipelinedOp::getLoopRegions() { return {&getRegion()}; }

std::optional<SmallVector<Value>> PipelinedOp::getLoopInductionVars() {
  return SmallVector<Value>(getRegion().getArguments());
}

Bounds PipelinedOp::getLoopLowerBounds() {
  return SmallVector<OpFoldResult>{getLowerBound()};
}

Bounds PipelinedOp::getLoopUpperBounds() {
  return SmallVector<OpFoldResult>{getUpperBound()};
}

Bounds PipelinedOp::getLoopSteps() { return repeatConstant(*this, 1); }

SmallVector<Region *> ParallelOp::getLoopRegions() { return {&getRegion()}; }

std::optional<SmallVector<Value>> ParallelOp::getLoopInductionVars() {
  return SmallVector<Value>(getCoordinates());
}

Bounds ParallelOp::getLoopLowerBounds() { return repeatConstant(*this, 0); }

Bounds ParallelOp::getLoopUpperBounds() {
  SmallVector<OpFoldResult> extents = getExtents();
  for (auto [extent, coordinate] : llvm::zip(extents, getCoordinates()))
    if (isa<Attribute>(extent))
      extent =
          IntegerAttr::get(coordinate.getType(), *getConstantIntValue(extent));
  return extents;
}

Bounds ParallelOp::getLoopSteps() { return repeatConstant(*this, 1); }

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

/// A thread runs the body once, or passes over it.
void PartitionOp::getSuccessorRegions(
    RegionBranchPoint point, SmallVectorImpl<RegionSuccessor> &successors) {
  if (point.isParent())
    successors.emplace_back(&getRegion());
  successors.emplace_back(getOperation(), getOperation()->getResults());
}

void PartitionOp::getRegionInvocationBounds(
    ArrayRef<Attribute>, SmallVectorImpl<InvocationBounds> &bounds) {
  bounds.emplace_back(0, 1);
}

//===----------------------------------------------------------------------===//
// Ranges of integers
//===----------------------------------------------------------------------===//

/// From zero to `last`, or to the largest number of the type.
static ConstantIntRanges upTo(Value value, std::optional<int64_t> last) {
  unsigned bits = ConstantIntRanges::getStorageBitwidth(value.getType());
  int64_t limit = llvm::maxIntN(bits);
  return ConstantIntRanges::fromSigned(
      APInt::getZero(bits),
      APInt(bits, std::clamp<int64_t>(last.value_or(limit), 0, limit)));
}

/// The largest value below `limit`, if that can be positive.
static int64_t getLastBelow(const ConstantIntRanges &limit) {
  return std::max<int64_t>(limit.smax().getSExtValue(), 1) - 1;
}

void KernelOp::inferResultRanges(ArrayRef<ConstantIntRanges> operands,
                                 SetIntRangeFn setRange) {
  for (auto [block, extent] : llvm::zip(getCoordinates(), getStaticExtents()))
    setRange(block, upTo(block, ShapedType::isStatic(extent)
                                    ? extent - 1
                                    : getLastBelow(operands.consume_front())));
}

void ThreadIdOp::inferResultRanges(ArrayRef<ConstantIntRanges>,
                                   SetIntRangeFn setRange) {
  std::optional<int64_t> last;
  if (auto kernel = (*this)->getParentOfType<KernelOp>()) {
    ArrayRef<int32_t> threads = kernel.getThreads();
    last = getDim() < threads.size() ? threads[getDim()] - 1 : 0;
  }
  setRange(getResult(), upTo(getResult(), last));
}

void SymbolOp::inferResultRanges(ArrayRef<ConstantIntRanges>,
                                 SetIntRangeFn setRange) {
  setRange(getResult(), upTo(getResult(), std::nullopt));
}

void ModOp::inferResultRanges(ArrayRef<ConstantIntRanges> operands,
                              SetIntRangeFn setRange) {
  const APInt &least = operands[1].smin();
  unsigned bits = least.getBitWidth();
  setRange(getResult(), least.isStrictlyPositive()
                            ? ConstantIntRanges::fromSigned(
                                  APInt::getZero(bits), operands[1].smax() - 1)
                            : ConstantIntRanges::maxRange(bits));
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

Value ViewOp::getViewSource() { return getSource(); }

Value SliceOp::getViewSource() { return getSource(); }
