//===- Passes.h - Signatures and the host entry -----------------*- C++ -*-===//

#ifndef TILE_HOST_PASSES_H
#define TILE_HOST_PASSES_H

#include "Tile/Utils/PassBase.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Tile/Host/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_HOST_PASSES_H
