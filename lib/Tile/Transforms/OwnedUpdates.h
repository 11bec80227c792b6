//===- OwnedUpdates.h - Updates that a map gives to one thread --*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_OWNEDUPDATES_H
#define TILE_LIB_TRANSFORMS_OWNEDUPDATES_H

#include "OwnedLoops.h"
#include "ThreadTable.h"

namespace mlir::tile {

/// The stores in `nest` whose value depends on a read of their own buffer, and
/// which several of its iterations may make to one element.
SmallVector<StoreOp> findRepeatedUpdates(const LoopNest &nest);

/// Whether some iterations make `updates` to one element, and all that do
/// belong to one thread. The thread of an iteration is that of the element
/// `loop.indices` in `table`, the table of `loop.map`. As in the race check,
/// serial loops count as being on their first trip.
bool hasOneOwnerForEachElement(const OwnedLoop &loop, const ThreadTable &table,
                               ArrayRef<StoreOp> updates);

/// The dimensions of `nest` in which two iterations that update one element may
/// differ. It is empty if that is all of them.
SmallVector<unsigned> findUpdatingDimensions(const LoopNest &nest,
                                             ArrayRef<StoreOp> updates);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_OWNEDUPDATES_H
