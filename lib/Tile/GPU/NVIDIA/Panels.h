//===- Panels.h - Shared tiles as WGMMA and TMA address them ----*- C++ -*-===//
//
// Both take a matrix in panels of 128, 64 or 32 bytes a row, whose 16-byte
// pieces are swizzled by bits of the address, or in plain panels of 16. The
// swizzle follows from a tile's type alone, so all of a tile's users agree on
// it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_NVIDIA_PANELS_H
#define TILE_LIB_GPU_NVIDIA_PANELS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// The rows after which every such swizzle repeats.
inline constexpr int64_t panelRows = 8;

/// The swizzle with the widest panels that divide the rows of `tile`. Null
/// unless it is matrices of whole groups of `panelRows` by 16 bytes.
SwizzleAttr findPanelSwizzle(MemRefType tile);

/// The bytes to which a tile with panels must be aligned, so that the swizzle
/// of its addresses is that of its indices. Zero for any other tile.
int64_t getPanelAlignment(MemRefType tile);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_PANELS_H
