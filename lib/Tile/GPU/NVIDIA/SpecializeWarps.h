//===- SpecializeWarps.h - Whether a kernel gets a producer -----*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_SPECIALIZEWARPS_H
#define TILE_LIB_GPU_NVIDIA_SPECIALIZEWARPS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Whether --tile-gpu-specialize-warps, with its feature on, would have a
/// producer fill all of the rings of bulk copies that `kernel` has.
bool wouldSpecialize(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_SPECIALIZEWARPS_H
