//===- ThreadPreparation.h - Ready a kernel for lockstep --------*- C++ -*-===//

#ifndef TILE_LIB_CPU_THREADS_THREADPREPARATION_H
#define TILE_LIB_CPU_THREADS_THREADPREPARATION_H

#include "Tile/Analysis/Uniformity.h"

namespace mlir::tile {

/// Whether the threads must go through `op` in step, rather than one after
/// another: it holds a barrier, a collective op or a write that happens once,
/// or it has a result that all threads share.
bool needsLockstep(const Uniformity &uniformity, Operation *op);

/// Merges the branches whose threads wait for each other at named barriers.
LogicalResult weaveMeetings(KernelOp kernel);

/// Rewrites what lockstep cannot take as it is. Afterwards there is no shuffle,
/// and control flow that needs lockstep has no results and no varying bounds.
/// Returns the thread's linear index.
FailureOr<Value> prepareThreads(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_THREADS_THREADPREPARATION_H
