//===- TensorCores.h - The instructions that each GPU has -------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_TENSORCORES_H
#define TILE_LIB_GPU_NVIDIA_TENSORCORES_H

#include "Tile/IR/MMA.h"

namespace mlir::tile {

/// The type in which tensor cores may multiply an operand.
Type getMultipliedType(GemmOp op, GemmOperand operand);

/// The instructions for one warp that the target of `op` has for its element
/// types, the best first. They may not fit its shape.
SmallVector<MMAAttrInterface> getTensorCoreInstructions(GemmOp op);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_TENSORCORES_H
