//===- WarpReductions.h - Combine values across lanes -----------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_WARPREDUCTIONS_H
#define TILE_LIB_GPU_NVIDIA_WARPREDUCTIONS_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Combines the element `at` of a local tile, in place, over the lanes whose
/// numbers differ only in `laneBits`. All lanes of the warp must run it.
void reduceElementAcrossLanes(KernelBuilder &b, Combiner combiner, Value local,
                              ValueRange at, int64_t laneBits);

/// Combines `value` over the lanes that have a bit in `members`, and gives each
/// of them the result. Exactly those lanes must run it.
Value buildWarpReduction(KernelBuilder &b, Combiner combiner, Type element,
                         Value value, Value members);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_WARPREDUCTIONS_H
