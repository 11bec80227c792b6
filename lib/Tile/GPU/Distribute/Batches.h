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

/// An index as `batch * size + within`.
struct BatchIndex {
  Value within;
  /// The counter of a loop around the parallel one, or null if there is none.
  Value batch;
  int64_t size = 0;
};

/// Undoes what cutting did to a coordinate, if batches are whole `span`s.
BatchIndex splitBatchIndex(Value index, int64_t span);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_BATCHES_H
