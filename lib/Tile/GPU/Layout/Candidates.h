//===- Candidates.h - Layouts worth trying for a loop -----------*- C++ -*-===//

#ifndef TILE_LIB_GPU_LAYOUT_CANDIDATES_H
#define TILE_LIB_GPU_LAYOUT_CANDIDATES_H

#include "Layout/Anchors.h"

namespace mlir::tile {

/// Spreads `layout` over `threads`, a multiple of its own.
Layout completeLayout(const Layout &layout, int64_t threads,
                      ArrayRef<int64_t> extents);

/// Layouts worth trying for a loop that finds memory contiguous along these.
SmallVector<Layout> proposeLayouts(const Anchor &anchor,
                                   ArrayRef<int> contiguousDims);

/// Ways to spend the replicated digits of `layout` on the dimensions that it
/// does not spread.
SmallVector<Layout> proposeExtensions(const Anchor &anchor,
                                      const Layout &layout,
                                      ArrayRef<int> freeDims);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_CANDIDATES_H
