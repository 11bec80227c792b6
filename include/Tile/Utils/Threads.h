//===- Threads.h - Rewrites of per-thread code for any target ---*- C++ -*-===//

#ifndef TILE_UTILS_THREADS_H
#define TILE_UTILS_THREADS_H

#include "Tile/Analysis/Partitions.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// This thread's number within `partition`.
Value buildRank(KernelBuilder &b, KernelOp kernel, Partition partition);

/// Gives iteration `n` to thread `n % threads`, for a loop that can tell.
void dealIterations(ParallelOp loop, Value self, int64_t threads);
void dealIterations(ParallelOp loop, Value self, OpFoldResult threads);

/// Leaves `kernel` one `tile.thread_id` for each dimension, so that indices can
/// be compared. Returns them, or nothing if it has none.
SmallVector<Value> gatherThreadIds(KernelOp kernel);

/// Whether values pass into or out of the regions of `op`.
bool carriesValues(Operation *op);

/// Keeps the results of an `if`, or what a loop carries, in variables.
void demoteResults(Operation *op);

/// An empty partition for the warps of `threads`.
PartitionOp buildPartition(KernelBuilder &b, Partition threads);

/// Replaces `op` with a branch on `thread`, by default the thread's own number.
void rewriteAsBranch(PartitionOp op, Value thread = {});

/// Brings all of a partition's threads to each barrier and collective op that
/// any of them reaches. Early exits must be lowered. Fails, with a diagnostic,
/// if some of them cannot come, because they must answer a signal first.
LogicalResult converge(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_UTILS_THREADS_H
