//===- GridCounter.h - Grid barriers at which blocks wait -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_GRIDCOUNTER_H
#define TILE_LIB_TRANSFORMS_GRIDCOUNTER_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Makes each grid barrier of `kernel` a wait on a counter in workspace, and
/// marks the kernel `tile.cooperative`. Fails, with a diagnostic, at a barrier
/// that the index of a block or a thread may keep it from.
LogicalResult waitOnGridCounter(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_GRIDCOUNTER_H
