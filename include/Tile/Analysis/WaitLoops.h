//===- WaitLoops.h - Loops that poll a flag ---------------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_WAITLOOPS_H
#define TILE_ANALYSIS_WAITLOOPS_H

#include "Tile/Analysis/Accesses.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// All that decides, inside a loop, whether it takes another trip.
struct ExitSlice {
  explicit ExitSlice(scf::WhileOp loop);

  SetVector<Operation *> ops;
  /// The storage that those ops read.
  SetVector<Value> state;
};

/// A loop whose end depends on an atomic's reading of something that the kernel
/// writes, so that it may need another thread or block to run.
struct WaitLoop {
  scf::WhileOp loop;
  ExitSlice slice;
  /// Each of its polls, with each write that the poll may see.
  SmallVector<std::pair<Access, Access>> signals;
};

/// Inner loops come first.
SmallVector<WaitLoop, 0> findWaitLoops(KernelOp kernel);

/// Whether `op` is an atomic that leaves its element as it is.
bool isAtomicLoad(Operation *op);

/// The atomic that takes back what `poll` has added before its loop tries
/// again, as at a semaphore, or null.
Operation *findUndo(Operation *poll);

/// Whether `poll` can see `write` only from its own block.
bool staysInBlock(KernelOp kernel, const Access &poll, const Access &write);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_WAITLOOPS_H
