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

/// Whether `indices` depend on every coordinate of `nest`, and can be computed
/// before an iteration starts, with the loops inside on their first trips.
bool canChooseOwner(ValueRange indices, const LoopNest &nest);

/// Each iteration of `nest` belongs to the thread `firstThread + map(indices)`.
struct OwnedLoop {
  LoopNest nest;
  ThreadMapOp map;
  SmallVector<Value> indices;
  int64_t firstThread;
  /// How many threads `map` uses.
  int64_t threadCount;
};

/// Makes the nest serial, with each iteration under a test of the thread.
void writeForEachThread(const OwnedLoop &loop);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_OWNEDLOOPS_H
