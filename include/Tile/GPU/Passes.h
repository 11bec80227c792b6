//===- Passes.h - The GPU mapping -------------------------------*- C++ -*-===//

#ifndef TILE_GPU_PASSES_H
#define TILE_GPU_PASSES_H

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Utils/PassBase.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Tile/GPU/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_GPU_PASSES_H
