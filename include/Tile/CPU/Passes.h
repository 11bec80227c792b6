//===- Passes.h - The CPU mapping -------------------------------*- C++ -*-===//

#ifndef TILE_CPU_PASSES_H
#define TILE_CPU_PASSES_H

#include "Tile/Utils/PassBase.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Tile/CPU/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_CPU_PASSES_H
