//===- ExpandVotes.h - Combine a warp's values in memory --------*- C++ -*-===//

#ifndef TILE_LIB_CPU_THREADS_EXPANDVOTES_H
#define TILE_LIB_CPU_THREADS_EXPANDVOTES_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Replaces each `tile.warp_vote` and `tile.warp_reduce`, none of which may be
/// in a parallel loop. `self` is the thread's linear index.
void expandWarpVotes(KernelOp kernel, Value self);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_THREADS_EXPANDVOTES_H
