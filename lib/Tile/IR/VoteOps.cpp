//===- VoteOps.cpp - Combine a value from each thread ---------------------===//

#include "Tile/IR/Ops.h"

using namespace mlir;
using namespace mlir::tile;

Type tile::getVoteType(MLIRContext *context, VoteKind kind) {
  return IntegerType::get(
      context, kind == VoteKind::Any || kind == VoteKind::All ? 1 : 32);
}

LogicalResult WarpVoteOp::inferReturnTypes(MLIRContext *context,
                                           std::optional<Location>,
                                           Adaptor adaptor,
                                           SmallVectorImpl<Type> &types) {
  types.push_back(getVoteType(context, adaptor.getKind()));
  return success();
}

LogicalResult WarpVoteOp::verify() {
  if (getKind() == VoteKind::Count)
    return emitOpError("expects 'any', 'all' or 'ballot'");
  return success();
}

Synchronization WarpVoteOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

Type WarpReduceOp::getElementType() {
  if (!getIsUnsigned() || getType().isInteger(1))
    return getType();
  return IntegerType::get(getContext(), getType().getIntOrFloatBitWidth(),
                          IntegerType::Unsigned);
}

LogicalResult WarpReduceOp::verify() {
  if (getIsUnsigned() && !getType().isInteger())
    return emitOpError("expects an integer for 'unsigned', but got ")
           << getDtypeName(getType());
  return verifyCombiner(*this, getCombiner(), getType());
}

Synchronization WarpReduceOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

LogicalResult BlockVoteOp::inferReturnTypes(MLIRContext *context,
                                            std::optional<Location>,
                                            Adaptor adaptor,
                                            SmallVectorImpl<Type> &types) {
  types.push_back(getVoteType(context, adaptor.getKind()));
  return success();
}

LogicalResult BlockVoteOp::verify() {
  if (getKind() == VoteKind::Ballot)
    return emitOpError("expects 'any', 'all' or 'count'");
  if ((*this)->getParentOfType<ParallelOp>())
    return mlir::emitError(getLoc())
           << "a vote among a block's threads cannot be in a parallel loop; "
              "use a reducer to combine its iterations";
  return success();
}

Synchronization BlockVoteOp::getSynchronization() {
  return Synchronization::barrier(Peers::Block);
}
