//===- Hardware.h - Portable forms of explicit hardware ---------*- C++ -*-===//

#ifndef TILE_UTILS_HARDWARE_H
#define TILE_UTILS_HARDWARE_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Puts a barrier at the insertion point, unless only computations lie between
/// it and an earlier one.
void ensureBarrier(KernelBuilder &b);

/// Replaces `op` with what `buildCopy` makes, which must be complete when its
/// threads go on. All of them then see what any has waited for before the copy,
/// and any of them can tell others of the whole copy afterwards.
void copyByThreads(TmaCopyOp op, function_ref<void(KernelBuilder &)> buildCopy);

/// The same, with a `tile.copy`.
void copyByThreads(TmaCopyOp op);

/// Makes each `tile.mbarrier_commit` a barrier, and an arrival of one thread.
/// The kernel must be converged.
void expandCommits(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_UTILS_HARDWARE_H
