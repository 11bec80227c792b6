//===- LowerMMA.h - One thread's part in a matrix product -------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_LOWERMMA_H
#define TILE_LIB_GPU_NVIDIA_LOWERMMA_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Emits `op` as `tile_nvidia.mma`. `locals` maps each fragment to the local
/// tile that holds this thread's elements, and `rank` is the thread's number in
/// its partition.
void emitProduct(KernelBuilder &b, GemmOp op, const IRMapping &locals,
                 Value rank);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_LOWERMMA_H
