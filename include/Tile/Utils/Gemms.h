//===- Gemms.h - What lowerings of a GEMM share -----------------*- C++ -*-===//

#ifndef TILE_UTILS_GEMMS_H
#define TILE_UTILS_GEMMS_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Emits `body` so that it runs only where `op` zeroes C first.
void whenClearing(KernelBuilder &b, GemmOp op, function_ref<void()> body);

/// Emits the zeroing that `op` asks for, if any, as a parallel loop. C must lie
/// inside its tile.
void buildClearLoop(KernelBuilder &b, GemmOp op);

} // namespace mlir::tile

#endif // TILE_UTILS_GEMMS_H
