//===- SubByteCopies.h - Copies and fills of 4-bit elements -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUBBYTECOPIES_H
#define TILE_LIB_TRANSFORMS_SUBBYTECOPIES_H

#include "SubByteStorage.h"

namespace mlir::tile {

/// Stores that write one byte together: for that of the low half, that of the
/// high half, which comes later in the same block.
using StorePairs = DenseMap<Operation *, StoreOp>;

/// Writes as loops the copies and fills under `root` that would mean something
/// else on bytes: those that touch packed storage, or round to 4 bits. A loop
/// that provably writes whole bytes takes two elements in each iteration, and
/// its stores go into `pairs`.
LogicalResult expandSubByteCopies(Operation *root,
                                  const SubByteStorage &storage,
                                  StorePairs &pairs);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUBBYTECOPIES_H
