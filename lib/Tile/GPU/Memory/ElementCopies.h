//===- ElementCopies.h - Copies as loads and stores -------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_ELEMENTCOPIES_H
#define TILE_LIB_GPU_MEMORY_ELEMENTCOPIES_H

#include "Tile/Machine/Ops.h"

namespace mlir::tile {

/// Whether `value` is a constant with no bit set.
bool isZeroBits(Value value);

/// Replaces `copy` with a load and a store. That completes it at once, which is
/// right for an asynchronous copy too, but slower: the caller says so.
void expandToLoadAndStore(CopyElementOp copy);

/// Tells the author that an `async` copy to `tile` makes its thread wait.
void reportSynchronous(Location loc, Value tile, const Twine &reason);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_ELEMENTCOPIES_H
