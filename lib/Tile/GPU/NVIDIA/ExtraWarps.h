//===- ExtraWarps.h - Launch a kernel's producer ----------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_EXTRAWARPS_H
#define TILE_LIB_GPU_NVIDIA_EXTRAWARPS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Makes the extra warps threads of the block, and the roles the arms of one
/// branch. No analysis may run afterwards that relies on the author's block.
void addExtraWarps(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_EXTRAWARPS_H
