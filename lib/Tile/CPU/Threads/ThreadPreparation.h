//===- ThreadPreparation.h - Ready a kernel for lockstep --------*- C++ -*-===//

#ifndef TILE_LIB_CPU_THREADS_THREADPREPARATION_H
#define TILE_LIB_CPU_THREADS_THREADPREPARATION_H

#include "Tile/Analysis/Uniformity.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Whether the threads must go through `op` in step, rather than one after
/// another: it holds a barrier, a collective op or a write that happens once,
/// or it has a result that all threads share.
bool needsLockstep(const Uniformity &uniformity, Operation *op);

/// The value of `id` in the thread whose number in the block is `thread`.
Value buildThreadIndex(KernelBuilder &b, ThreadIdOp id, Value thread);

/// Gives each thread its own iterations of the parallel loops in which it
/// matters who runs which. Unless `isLockstep`, that includes loops that wait.
void dealThreadBoundLoops(KernelOp kernel, bool isLockstep);

/// Rewrites what lockstep cannot take as it is. Afterwards there is no shuffle
/// or partition, and control flow that needs lockstep has no results and no
/// varying bounds. Returns the thread's linear index.
Value prepareThreads(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_THREADS_THREADPREPARATION_H
