//===- Swizzle.h - The indices of a swizzled tile ---------------*- C++ -*-===//

#ifndef TILE_UTILS_SWIZZLE_H
#define TILE_UTILS_SWIZZLE_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Where the element at `indices` lies, if `buffer` has a swizzle. In a tile
/// with panels, the column counts on through the panels before its own, and
/// rows are one panel's width apart.
SmallVector<Value> applySwizzle(KernelBuilder &b, Value buffer,
                                ValueRange indices);

} // namespace mlir::tile

#endif // TILE_UTILS_SWIZZLE_H
