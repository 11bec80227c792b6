//===- ExtraWarps.h - Launch a kernel's producer ----------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_EXTRAWARPS_H
#define TILE_LIB_GPU_NVIDIA_EXTRAWARPS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// How many blocks ptxas must fit on a multiprocessor, so that a block starts
/// with the registers that its roles share out.
int32_t chooseMinBlocks(KernelOp kernel);

/// Makes the extra warps threads of the block, and the roles the arms of one
/// branch. No analysis may run afterwards that relies on the author's block.
void addExtraWarps(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_EXTRAWARPS_H
