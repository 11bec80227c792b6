//===- SpareShared.h - Shared memory that no tile needs ---------*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_SPARESHARED_H
#define TILE_LIB_GPU_MEMORY_SPARESHARED_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// The most that a tile of `bytes` can take, once the next is aligned.
int64_t padToPanels(int64_t bytes);

/// The most that the tiles of `kernel` take, if no two have the same bytes and
/// each pipeline gets all of its stages.
int64_t sumSharedBytes(KernelOp kernel);

/// How far the tiles of `kernel` can grow from `bytes`, and still leave room
/// for its memory barriers. If a multiprocessor holds two or more of its
/// blocks, it will still hold two, so that one computes while the other stores.
int64_t getSharedBudget(KernelOp kernel, int64_t bytes);

/// Whether each write to a shared tile is in a loop over fragments, so that it
/// will never be the stage of a ring.
bool isWrittenFromFragments(AllocOp tile);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_SPARESHARED_H
