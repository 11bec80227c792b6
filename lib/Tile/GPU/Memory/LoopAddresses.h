//===- LoopAddresses.h - Make a main loop's addresses cheap -----*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_LOOPADDRESSES_H
#define TILE_LIB_GPU_MEMORY_LOOPADDRESSES_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Rewrites the offsets of matrix loads and asynchronous copies in rolled
/// loops. Needs `--tile-mark-no-wrap`, and hides their ranges from analyses.
void simplifyLoopAddresses(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_LOOPADDRESSES_H
