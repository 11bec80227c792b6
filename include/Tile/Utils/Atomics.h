//===- Atomics.h - The atomics that a machine has ---------------*- C++ -*-===//

#ifndef TILE_UTILS_ATOMICS_H
#define TILE_UTILS_ATOMICS_H

#include "Tile/Machine/Ops.h"

namespace mlir::tile {

/// Whether `op` is in device code.
bool isOnGPU(Operation *op);

/// Whether the machine that runs a `tile_machine.update` of a scalar, or a
/// `tile_machine.compare_swap`, has an instruction for it. A back end takes no
/// other, and `--tile-expand-atomics` leaves no other.
bool hasInstruction(UpdateOp op);
bool hasInstruction(CompareSwapOp op);

} // namespace mlir::tile

#endif // TILE_UTILS_ATOMICS_H
