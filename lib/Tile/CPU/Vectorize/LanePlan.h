//===- LanePlan.h - Choose what goes into SIMD lanes ------------*- C++ -*-===//

#ifndef TILE_LIB_CPU_VECTORIZE_LANEPLAN_H
#define TILE_LIB_CPU_VECTORIZE_LANEPLAN_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

struct LanePlan {
  unsigned dim;
  int64_t width;
  /// Of one iteration.
  double cost;
};

/// The cheapest dimension to put in lanes, or nothing if scalar code is.
std::optional<LanePlan> choosePlan(ParallelOp loop);

/// Makes parallel the serial loops that are the best place for lanes.
void parallelizeSerialLoops(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_VECTORIZE_LANEPLAN_H
