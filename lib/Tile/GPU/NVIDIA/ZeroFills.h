//===- ZeroFills.h - Accumulators that start at zero ------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_ZEROFILLS_H
#define TILE_LIB_GPU_NVIDIA_ZEROFILLS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Whether C is zero whenever `op` starts to add to it: `op` clears it, or on
/// every path the last op to touch it is a loop that fills it with zeros.
bool startsAtZero(GemmOp op);

/// Makes `op`, which starts at zero, clear C itself, in place of any such loop
/// in its own block.
void absorbZeroFill(GemmOp op);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_ZEROFILLS_H
