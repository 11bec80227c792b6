//===- DynamicTiles.h - Room for shared tiles of run-time shape -*- C++ -*-===//
//
// Lowering holds such a tile as a view of dynamic shape on the start of a flat
// static tile, its *room*, which has no other view.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UTILS_DYNAMICTILES_H
#define TILE_UTILS_DYNAMICTILES_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

SmallVector<ViewOp> getDynamicTiles(KernelOp kernel);

/// The most bytes that `tile` can need, if that is provably at most `limit`.
std::optional<int64_t> findLargestBytes(ViewOp tile, int64_t limit);

/// Makes the room as large as `tile` can be, up to `limit` bytes, and has the
/// host entry refuse a call that needs more. Fails, with a diagnostic, if the
/// tile may be larger and the host cannot compute its shape.
LogicalResult reserveRoom(ViewOp tile, int64_t limit);

} // namespace mlir::tile

#endif // TILE_UTILS_DYNAMICTILES_H
