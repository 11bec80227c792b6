//===- Passes.h - Passes that print what the analyses know ------*- C++ -*-===//

#ifndef TILE_ANALYSIS_PASSES_H
#define TILE_ANALYSIS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Tile/Analysis/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_ANALYSIS_PASSES_H
