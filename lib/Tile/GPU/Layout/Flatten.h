//===- Flatten.h - Deal out a loop that no layout fits ----------*- C++ -*-===//
//
// A layout spreads each dimension by itself, so 128 threads cover 17 by 33
// iterations with a third of them idle. Numbered in a row, they fit:
//
//   tile.parallel (%i, %j) in (17, 33)  ->  tile.parallel (%n, %l) in (561, 1)
//                                             i = n / 33, j = n % 33 + l
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_LAYOUT_FLATTEN_H
#define TILE_LIB_GPU_LAYOUT_FLATTEN_H

#include "Layout/Anchors.h"

namespace mlir::tile {

/// Replaces the loop of `anchor` if it touches only tensors, along its rows,
/// and would then keep clearly more threads busy than under `layout`.
void flattenIfRagged(const Anchor &anchor, const Layout &layout);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_FLATTEN_H
