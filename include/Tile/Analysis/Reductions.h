//===- Reductions.h - When contributions may wait ---------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_REDUCTIONS_H
#define TILE_ANALYSIS_REDUCTIONS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Whether two contributions combine alike into one storage, so that nothing
/// can tell in which order they were made. Either may be null.
bool areCommuting(AccumulateOp lhs, AccumulateOp rhs);

/// Whether `loop` may keep partial results of `op`, and merge them into the
/// buffer when it ends: the buffer outlives the loop, and all else that the
/// loop does to it is to contribute in the same way.
bool isReductionOver(AccumulateOp op, ParallelOp loop);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_REDUCTIONS_H
