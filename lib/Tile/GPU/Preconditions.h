//===- Preconditions.h - What passes need of earlier ones -------*- C++ -*-===//

#ifndef TILE_LIB_GPU_PRECONDITIONS_H
#define TILE_LIB_GPU_PRECONDITIONS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Fails, with a diagnostic, if a GEMM has no instruction, or an operand that
/// its instruction cannot take.
LogicalResult requireSelected(KernelOp kernel);

/// The same, or if a fragment or loop lacks a layout that fits it.
LogicalResult requireLayouts(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_PRECONDITIONS_H
