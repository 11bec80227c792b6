//===- LaneCost.h - How well a loop runs on SIMD lanes ----------*- C++ -*-===//

#ifndef TILE_LIB_CPU_VECTORIZE_LANECOST_H
#define TILE_LIB_CPU_VECTORIZE_LANECOST_H

#include "Tile/Analysis/Lanes.h"

namespace mlir::tile {

/// Whether `--tile-cpu-vectorize` can widen every op of `loop`.
bool canVectorize(ParallelOp loop, const Lanes &lanes);

/// The first op of `loop` that it cannot widen, or null.
Operation *findObstacle(ParallelOp loop, const Lanes &lanes);

/// Roughly how many instructions one pass through `block` takes.
int64_t estimateCost(Block *block);

/// Whether a loop in `root` may take far more trips than that estimate counts.
bool mayOutrunEstimate(Operation *root);

/// The same as `estimateCost`, where each trip of the loops in `perTrip` costs
/// what that says.
int64_t estimateCost(Block *block,
                     const DenseMap<Operation *, double> &perTrip);

/// The same, for a vector of `width` iterations along dimension `dim`.
int64_t estimateVectorCost(ParallelOp loop, unsigned dim, int64_t width);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_VECTORIZE_LANECOST_H
