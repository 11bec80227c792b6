//===- PromoteSums.h - Add up 8-bit floats in float32 -----------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_PROMOTESUMS_H
#define TILE_LIB_GPU_NVIDIA_PROMOTESUMS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Whether `wgmma` would add up more of K for `op` than its precision allows.
/// `startsAtZero` says whether C is known to be zero before `op`.
bool needsPromotion(GemmOp op, bool startsAtZero);

/// Replaces `op` with GEMMs into scratch fragments of `columns` columns, and
/// loops that add those to C. Returns the GEMMs.
SmallVector<GemmOp> promoteSums(GemmOp op, int64_t columns);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_PROMOTESUMS_H
