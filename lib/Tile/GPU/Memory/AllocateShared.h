//===- AllocateShared.h - What a kernel's shared tiles take -----*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_ALLOCATESHARED_H
#define TILE_LIB_GPU_MEMORY_ALLOCATESHARED_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// The bytes that --tile-gpu-allocate-shared would give `kernel` as it stands.
int64_t countSharedBytes(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_ALLOCATESHARED_H
