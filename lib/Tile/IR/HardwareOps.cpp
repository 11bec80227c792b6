//===- HardwareOps.cpp - Explicit hardware --------------------------------===//

#include "Tile/IR/Buffers.h"
#include "Tile/IR/MBarriers.h"
#include "Tile/IR/Names.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

//===----------------------------------------------------------------------===//
// Memory barriers
//===----------------------------------------------------------------------===//

/// A GPU counts a phase's arrivals in 20 bits.
constexpr int32_t mostArrivals = (1 << 20) - 1;

MBarrier MBarrier::of(Operation *op) {
  return TypeSwitch<Operation *, MBarrier>(op)
      .Case<PhaseArriveOp, PhaseCommitOp, PhaseWaitOp, TmaCopyOp>(
          [](auto user) {
            return MBarrier{user.getBarriers(), user.getIndex()};
          })
      .Default(MBarrier());
}

bool MBarrier::mayBe(const MBarrier &other) const {
  if (tile != other.tile)
    return false;
  std::optional<int64_t> own = getConstantIntValue(index);
  std::optional<int64_t> theirs = getConstantIntValue(other.index);
  return !own || !theirs || own == theirs;
}

DeclareMBarriersOp MBarrier::getDeclaration() const {
  for (Operation *user : tile.getUsers())
    if (auto declaration = dyn_cast<DeclareMBarriersOp>(user))
      return declaration;
  return {};
}

static LogicalResult verifyBarrierTile(Operation *op, Value tile) {
  auto type = cast<MemRefType>(tile.getType());
  if (getScope(type) != Scope::Shared || type.getRank() != 1 ||
      !type.getElementType().isSignlessInteger(64) ||
      !tile.getDefiningOp<AllocOp>())
    return op->emitOpError("expects its barriers to be a whole shared tile of "
                           "i64 with one dimension, but got ")
           << type;
  if (op->getParentOfType<ParallelOp>())
    return op->emitOpError("cannot be inside a parallel loop, whose iterations "
                           "belong to no thread");
  return success();
}

LogicalResult DeclareMBarriersOp::verify() {
  if (failed(verifyBarrierTile(*this, getBarriers())))
    return failure();
  int64_t count = getBarriers().getType().getDimSize(0);
  if (static_cast<int64_t>(getArrivals().size()) != count)
    return emitOpError("expects a number of arrivals for each of its ")
           << count << " barriers, but got " << getArrivals().size();
  for (int32_t arrivals : getArrivals())
    if (arrivals < 1 || arrivals > mostArrivals)
      return emitOpError("expects from 1 to ")
             << mostArrivals << " arrivals, but got " << arrivals;
  return success();
}

LogicalResult PhaseArriveOp::verify() {
  return verifyBarrierTile(*this, getBarriers());
}

LogicalResult PhaseCommitOp::verify() {
  return verifyBarrierTile(*this, getBarriers());
}

LogicalResult PhaseWaitOp::verify() {
  return verifyBarrierTile(*this, getBarriers());
}

Synchronization PhaseArriveOp::getSynchronization() {
  return Synchronization::signal();
}

Synchronization PhaseCommitOp::getSynchronization() {
  return Synchronization::signal();
}

Synchronization PhaseWaitOp::getSynchronization() {
  return Synchronization::signal();
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

static bool isLoad(Value source, Value dest) {
  return getScope(source) == Scope::Global && getScope(dest) == Scope::Shared;
}

LogicalResult TmaCopyOp::verify() {
  bool loads = isLoad(getSource(), getDest());
  if (!loads && !isLoad(getDest(), getSource()))
    return emitOpError("expects a tensor on one side and a shared tile on the "
                       "other");
  if (loads != static_cast<bool>(getBarriers()))
    return emitOpError(loads ? "expects a memory barrier for a load"
                             : "takes no memory barrier for a store");
  ArrayRef<int64_t> from = getSource().getType().getShape();
  ArrayRef<int64_t> to = getDest().getType().getShape();
  if (failed(verifyCompatibleShape(from, to)))
    return emitOpError("expects its source and destination to have the same "
                       "shape, but got ")
           << formatShape(from) << " and " << formatShape(to);
  if (loads)
    return verifyBarrierTile(*this, getBarriers());
  if ((*this)->getParentOfType<ParallelOp>())
    return emitOpError("cannot be inside a parallel loop");
  return success();
}

Synchronization TmaCopyOp::getSynchronization() {
  return getBarriers() ? Synchronization::signal() : Synchronization::fence();
}

Synchronization TmaStoreWaitOp::getSynchronization() {
  return Synchronization::fence();
}

LogicalResult ThreadCopyOp::verify() {
  if (!isLoad(getSource(), getDest()))
    return emitOpError("expects to copy from a tensor to a shared tile");
  ShapedType from = getSource().getType();
  ShapedType to = getDest().getType();
  if (from.getRank() != 1 || !from.hasStaticShape() ||
      from.getShape() != to.getShape() ||
      from.getElementType() != to.getElementType())
    return emitOpError("expects two regions of one dimension, with the same "
                       "constant size and type, but got ")
           << from << " and " << to;
  return success();
}
