//===- ScratchFragments.h - Fragments that iterations reuse -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SCRATCHFRAGMENTS_H
#define TILE_LIB_TRANSFORMS_SCRATCHFRAGMENTS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Gives each iteration of the parallel loops that write `fragment` a local
/// tile in its place. It does so only if no value can pass into such an
/// iteration or out of it: each reads only what it has set itself, and later
/// code sets again what it reads.
void privatizeScratch(AllocOp fragment);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SCRATCHFRAGMENTS_H
