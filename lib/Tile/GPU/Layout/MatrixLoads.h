//===- MatrixLoads.h - When tensor cores read in blocks ---------*- C++ -*-===//

#ifndef TILE_LIB_GPU_LAYOUT_MATRIXLOADS_H
#define TILE_LIB_GPU_LAYOUT_MATRIXLOADS_H

#include "Tile/IR/MMA.h"

namespace mlir::tile {

/// The blocks in which the instruction of `op` reads a shared operand. Nothing
/// if it has no such loads, or if the operand's rows are not aligned to them.
std::optional<MatrixLoad> findMatrixLoad(GemmOp op, GemmOperand operand);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_MATRIXLOADS_H
