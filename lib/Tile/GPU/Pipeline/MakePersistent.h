//===- MakePersistent.h - Which kernels may become persistent ---*- C++ -*-===//

#ifndef TILE_LIB_GPU_PIPELINE_MAKEPERSISTENT_H
#define TILE_LIB_GPU_PIPELINE_MAKEPERSISTENT_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Whether the grid may have more blocks than the GPU has multiprocessors.
bool mayFillGPU(KernelOp kernel);

/// Whether the target, the grid and the work of each block let `kernel` become
/// persistent. Its pipelines need not have been planned, and may yet prevent
/// it.
bool mayBecomePersistent(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_PIPELINE_MAKEPERSISTENT_H
