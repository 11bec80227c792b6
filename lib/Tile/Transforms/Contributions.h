//===- Contributions.h - Read a store as an update --------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_CONTRIBUTIONS_H
#define TILE_LIB_TRANSFORMS_CONTRIBUTIONS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// For a store such as `acc[i] = acc[i] + x - y`, builds `x - y` before it, in
/// the element's type. Returns null, and builds nothing, unless the stored
/// value is the element combined with others by `combiner`.
Value buildContribution(StoreOp store, Combiner combiner);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_CONTRIBUTIONS_H
