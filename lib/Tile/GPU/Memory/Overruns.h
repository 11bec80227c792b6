//===- Overruns.h - Let the simulator see a tile's bounds -------*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_OVERRUNS_H
#define TILE_LIB_GPU_MEMORY_OVERRUNS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Gives an array of its own to each shared tile that an access may leave.
void exposeOverruns(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_OVERRUNS_H
