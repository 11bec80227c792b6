//===- UnsetReads.h - Find a read of an element that is not set -*- C++ -*-===//

#ifndef TILE_LIB_CHECKS_UNSETREADS_H
#define TILE_LIB_CHECKS_UNSETREADS_H

#include "Tile/Analysis/Accesses.h"

namespace mlir::tile {

/// Among all the `uses` of one storage that starts with no values, in program
/// order, one that provably reads what none has set. Null if none is found.
const Access *findUnsetRead(ArrayRef<Access> uses);

} // namespace mlir::tile

#endif // TILE_LIB_CHECKS_UNSETREADS_H
