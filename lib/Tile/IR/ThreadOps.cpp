//===- ThreadOps.cpp - Explicit per-thread code ---------------------------===//

#include "Tile/IR/Ops.h"
#include "Tile/IR/Roles.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult PartitionOp::verify() {
  if ((*this)->getParentOfType<ParallelOp>())
    return emitOpError("cannot be inside a 'tile.parallel', whose iterations "
                       "belong to no warp");
  int64_t first = getFirstAttr().getInt(), end = getEndAttr().getInt();
  int64_t lowest = 0, limit = 0;
  auto outer = (*this)->getParentOfType<PartitionOp>();
  if (outer) {
    lowest = outer.getFirst();
    limit = outer.getEnd();
  } else if (auto kernel = (*this)->getParentOfType<KernelOp>()) {
    limit = llvm::divideCeilSigned(kernel.getThreadCount(), warpSize);
    // A partition has the author's warps or extra ones, but not both.
    if (first >= limit && getExtraWarps(kernel) != 0)
      lowest = std::exchange(limit, limit + getExtraWarps(kernel));
  }
  if (lowest <= first && first < end && end <= limit)
    return success();
  return emitOpError("expects a range within the ")
         << (outer ? "enclosing partition's" : "block's") << " warps, "
         << lowest << " to " << limit << ", but got " << first << " to " << end;
}

LogicalResult tile::verifyBarrier(Operation *op, IntegerAttr id,
                                  IntegerAttr threads) {
  if (id && id.getValue().ugt(15))
    return op->emitOpError("expects an id from 0 to 15, but got ")
           << id.getInt();
  if (int64_t count = threads ? threads.getInt() : 32;
      count <= 0 || count % 32 != 0 || count > 1024)
    return op->emitOpError("expects whole warps of 32 threads, but got ")
           << count;
  return success();
}

LogicalResult BarrierOp::verify() {
  if (getWarp() && (getId() || getThreads()))
    return emitOpError("takes no id or thread count for a warp");
  if (getArrive() && !getThreads())
    return emitOpError("needs a thread count to arrive without waiting");
  return verifyBarrier(*this, getIdAttr(), getThreadsAttr());
}

Synchronization BarrierOp::getSynchronization() {
  if (getArrive())
    return Synchronization::signal();
  if (getWarp())
    return Synchronization::barrier(Peers::Warp);
  return Synchronization::barrier(getThreads() ? Peers::Chosen : Peers::Block);
}

Synchronization GridBarrierOp::getSynchronization() {
  return Synchronization::barrier(Peers::Grid);
}

Synchronization ShuffleOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

LogicalResult ShuffleOp::verify() {
  if (llvm::isPowerOf2_32(getWidth()) && getWidth() <= 32)
    return success();
  return emitOpError("expects a width of 1, 2, 4, 8, 16 or 32, but got ")
         << getWidthAttr().getInt();
}

LogicalResult PrintOp::verify() {
  // The format goes to printf, which would read whatever a stray `%` asks for.
  SmallVector<Type> wanted;
  StringRef rest = getFormat();
  Builder builder(getContext());
  while (!(rest = rest.drop_until([](char c) { return c == '%'; })).empty()) {
    if (rest.consume_front("%lld") || rest.consume_front("%llu"))
      wanted.push_back(builder.getI64Type());
    else if (rest.consume_front("%f"))
      wanted.push_back(builder.getF64Type());
    else if (!rest.consume_front("%%"))
      return emitOpError("expects only %lld, %llu, %f and %% in its format");
  }
  if (!llvm::equal(wanted, getValues().getTypes()))
    return emitOpError("expects values of types (")
           << wanted << ") for its format";
  return success();
}
