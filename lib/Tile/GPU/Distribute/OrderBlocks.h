//===- OrderBlocks.h - Choose the order of a grid's blocks ------*- C++ -*-===//

#ifndef TILE_LIB_GPU_DISTRIBUTE_ORDERBLOCKS_H
#define TILE_LIB_GPU_DISTRIBUTE_ORDERBLOCKS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Permutes the block indices as `tile.panel` asks, or else so that the longest
/// blocks start first. No analysis knows the ranges of the new indices.
void orderBlocks(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_ORDERBLOCKS_H
