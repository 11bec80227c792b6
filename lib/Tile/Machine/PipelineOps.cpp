//===- PipelineOps.cpp - Selected copies and rings ------------------------===//

#include "Tile/IR/Buffers.h"
#include "Tile/IR/Roles.h"
#include "Tile/Machine/Ops.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult CopyElementOp::verify() {
  MemRefType source = getSource().getType();
  MemRefType dest = getDest().getType();
  if (getScope(source) != Scope::Global || getScope(dest) != Scope::Shared)
    return emitOpError("expects to copy from a tensor to a shared tile");
  if (getValueType(source) != getValueType(dest))
    return emitOpError("cannot convert ")
           << getDtypeName(source.getElementType()) << " to "
           << getDtypeName(dest.getElementType());
  if (source.getShape().size() != getSourceIndices().size() ||
      dest.getShape().size() != getDestIndices().size())
    return emitOpError("expects one index for each dimension");
  if (getPadding() && !getInside())
    return emitOpError("expects an 'if' for its 'else'");
  return success();
}

LogicalResult CopyElementOp::fold(FoldAdaptor adaptor,
                                  SmallVectorImpl<OpFoldResult> &) {
  if (!adaptor.getInside() || !matchPattern(adaptor.getInside(), m_One()))
    return failure();
  getPaddingMutable().clear();
  getInsideMutable().clear();
  return success();
}

Synchronization CopyElementOp::getSynchronization() {
  return getAsync() ? Synchronization::start() : Synchronization();
}

bool BulkCopyOp::isLoad() { return getScope(getSource()) == Scope::Global; }

LogicalResult BulkCopyOp::verify() {
  if (getMulticast() &&
      (!isLoad() || !isInProducer(*this) ||
       getClusterSize((*this)->getParentOfType<KernelOp>()) != clusterSize))
    return emitOpError("can multicast only a producer's load, in a cluster of ")
           << clusterSize << " blocks";
  if (getScope(getBox()) != Scope::Global ||
      getScope(getTile()) != Scope::Shared)
    return emitOpError("expects to copy between a tensor and a shared tile");
  ShapedType source = getSource().getType();
  ShapedType dest = getDest().getType();
  if (!source.hasStaticShape() || source.getShape() != dest.getShape() ||
      source.getElementType() != dest.getElementType())
    return emitOpError("expects one static shape and element type, but got ")
           << source << " and " << dest;
  return success();
}

int64_t RingOp::getStages() {
  return cast<MemRefType>(getTiles().front().getType()).getDimSize(0);
}

LogicalResult RingOp::verify() {
  if (getTiles().empty())
    return emitOpError("expects at least one tile");
  for (Value tile : getTiles()) {
    auto type = cast<MemRefType>(tile.getType());
    if (getScope(type) != Scope::Shared || type.getRank() == 0 ||
        type.getDimSize(0) < 2)
      return emitOpError("expects shared tiles of two or more stages, but got ")
             << type;
    if (type.getDimSize(0) != getStages())
      return emitOpError("expects the same stages in each tile, but got ")
             << getStages() << " and " << type.getDimSize(0);
  }
  return success();
}

/// One side of the ring waits for the other or lets it go on, without meeting.
static Synchronization handOver() {
  return {Peers::Block, /*isRendezvous=*/false, /*ordersMemory=*/true};
}

Synchronization RingAcquireOp::getSynchronization() { return handOver(); }

Synchronization RingCommitOp::getSynchronization() { return handOver(); }

Synchronization RingWaitOp::getSynchronization() {
  return Synchronization::complete(Peers::Block);
}

Synchronization RingReleaseOp::getSynchronization() { return handOver(); }

void StageOp::inferResultRanges(ArrayRef<ConstantIntRanges>,
                                SetIntRangeFn setRange) {
  setRange(getResult(), ConstantIntRanges::fromUnsigned(
                            APInt(32, 0), APInt(32, getStages() - 1)));
}
