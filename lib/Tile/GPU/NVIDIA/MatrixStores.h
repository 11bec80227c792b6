//===- MatrixStores.h - Write accumulators with stmatrix --------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_MATRIXSTORES_H
#define TILE_LIB_GPU_NVIDIA_MATRIXSTORES_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The rows of a matrix of `stmatrix`, and the 16-bit elements in each.
inline constexpr int64_t storedMatrixSize = 8;

/// Whether `op` is a store that `stmatrix` can make for its whole loop, given a
/// swizzle that keeps each row of a matrix together.
bool canStoreMatrices(Operation *op);

/// Makes each such store in `loop` write a new fragment instead, and stores
/// that with `stmatrix` after the loop. `rank` is the thread's number among
/// those that run the loop. Returns the new fragments, and maps each in
/// `locals` to the local tile that holds this thread's elements.
SmallVector<AllocOp> emitMatrixStores(ParallelOp loop, IRMapping &locals,
                                      Value rank);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_MATRIXSTORES_H
