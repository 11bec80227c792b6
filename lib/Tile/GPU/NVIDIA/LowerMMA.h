//===- LowerMMA.h - One thread's part in a GEMM -----------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_LOWERMMA_H
#define TILE_LIB_GPU_NVIDIA_LOWERMMA_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Fails, with a diagnostic, if a GEMM in `kernel` has an instruction that
/// neither `emitMMASync` nor `WGMMAEmitter` can emit.
LogicalResult requireKnownInstructions(KernelOp kernel);

/// Emits `op` as the `mma.sync` that it names. `locals` maps each fragment to
/// the local tile that holds this thread's elements, and `rank` is the thread's
/// number among those that do `op`.
void emitMMASync(KernelBuilder &b, GemmOp op, const IRMapping &locals,
                 Value rank);

/// Whether `op` is one of the instructions that multiply on tensor cores.
bool isTensorCoreOp(Operation *op);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_LOWERMMA_H
