//===- Batches.h - Run a parallel loop a part at a time ---------*- C++ -*-===//

#ifndef TILE_LIB_GPU_DISTRIBUTE_BATCHES_H
#define TILE_LIB_GPU_DISTRIBUTE_BATCHES_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Whether fragments stay in registers, and partial results are combined only
/// once, if `loop` runs in batches.
bool canCutIntoBatches(ParallelOp loop, ArrayRef<int64_t> bounds,
                       ArrayRef<int64_t> batch);

/// Puts `loop` inside serial loops, so that it covers one batch at a time, and
/// returns what is left of it. `bounds` are its largest extents. Where `batch`
/// is smaller, it is whole spans of the loop's layout.
ParallelOp cutIntoBatches(ParallelOp loop, ArrayRef<int64_t> bounds,
                          ArrayRef<int64_t> batch);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_BATCHES_H
