//===- Passes.h - Passes that refuse wrong programs -------------*- C++ -*-===//

#ifndef TILE_CHECKS_PASSES_H
#define TILE_CHECKS_PASSES_H

#include "Tile/Utils/PassBase.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Tile/Checks/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_CHECKS_PASSES_H
