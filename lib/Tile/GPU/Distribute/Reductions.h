//===- Reductions.h - Combine partial results across threads ----*- C++ -*-===//
//
// A loop reduces by `tile.accumulate` on a fragment. Each thread combines into
// its own copy; lanes then merge theirs by shuffles, and warps through shared
// memory.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_DISTRIBUTE_REDUCTIONS_H
#define TILE_LIB_GPU_DISTRIBUTE_REDUCTIONS_H

#include "Layout/FragmentUse.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Makes loops that reduce into shared tiles reduce into fragments first.
/// `done` holds the contributions that it has looked at.
void gatherReductions(KernelOp kernel, DenseSet<Operation *> &done);

/// Gives each group of threads that shuffles cannot join a partial result of
/// its own, and adds loops that combine them. Layouts must be assigned.
void reduceAcrossWarps(ParallelOp loop, const FragmentUse &use);

/// Makes the lanes that hold parts of the same results merge them after `loop`.
/// `local` is this thread's part of the fragment of `update`.
void reduceAcrossLanes(ParallelOp loop, AccumulateOp update, Value local,
                       Value rank);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_REDUCTIONS_H
