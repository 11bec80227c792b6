//===- OwnedLoops.h - Loops whose iterations each have a thread -*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_OWNEDLOOPS_H
#define TILE_LIB_TRANSFORMS_OWNEDLOOPS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Parallel loops, each of which ends the one around it, outermost first.
using LoopNest = SmallVector<ParallelOp, 2>;

/// The nest that `loop` is the innermost of. Empty unless every parallel loop
/// around it leads straight to it, by ops that all threads may repeat.
LoopNest getNest(ParallelOp loop);

SmallVector<Value> getCoordinates(const LoopNest &nest);

/// Whether `indices` can be computed before an iteration of `nest` starts, with
/// the loops inside on their first trips.
bool canComputeAtStart(ValueRange indices, const LoopNest &nest);

/// Whether they also depend on every coordinate.
bool canChooseOwner(ValueRange indices, const LoopNest &nest);

/// Each iteration of `nest` belongs to the thread `firstThread + map(indices)`.
struct OwnedLoop {
  LoopNest nest;
  ThreadMapOp map = nullptr;
  SmallVector<Value> indices = {};
  int64_t firstThread = 0;
  /// How many threads `map` uses.
  int64_t threadCount = 0;
  /// If there are any, it is enough that these dimensions become serial.
  SmallVector<unsigned> serialDims = {};
};

/// Makes the nest serial, with each iteration under a test of the thread.
void writeForEachThread(const OwnedLoop &loop);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_OWNEDLOOPS_H
