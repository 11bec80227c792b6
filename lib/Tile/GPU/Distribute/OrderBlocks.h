//===- OrderBlocks.h - Choose the order of a grid's blocks ------*- C++ -*-===//

#ifndef TILE_LIB_GPU_DISTRIBUTE_ORDERBLOCKS_H
#define TILE_LIB_GPU_DISTRIBUTE_ORDERBLOCKS_H

#include "Tile/IR/Ops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Permutes the block indices as `tile.panel` asks, or else so that the longest
/// blocks start first. In a persistent kernel it spells out each `locate_tile`
/// instead. No analysis knows the ranges of the new indices.
void orderBlocks(KernelOp kernel);

/// The author's `tile.panel`, or zero if there is none that could apply.
int32_t getPanelHint(KernelOp kernel);

/// Whether each trip of `loop` does the work of one block of a persistent
/// kernel's grid, so that its trips are independent.
bool isLoopOverTiles(scf::ForOp loop);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_ORDERBLOCKS_H
