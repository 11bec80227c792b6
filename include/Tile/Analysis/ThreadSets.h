//===- ThreadSets.h - Which threads may reach an op -------------*- C++ -*-===//
//
// Only tests that depend on nothing but the thread's index rule threads out.
// With 96 threads, `thread >= 32 && X[thread] > 0` lets in threads 32 to 95,
// and leaves the second test over.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_THREADSETS_H
#define TILE_ANALYSIS_THREADSETS_H

#include "Tile/Analysis/Partitions.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::tile {

/// A bit for each thread of a block.
using ThreadSet = llvm::BitVector;

ThreadSet getThreadSet(KernelOp kernel, Partition partition);

/// The smallest range of whole warps that holds `threads`, which has a member.
Partition getHull(const ThreadSet &threads);

/// A condition, and the value that it must have.
struct Test {
  Value condition;
  bool holds;
};

/// Takes the threads that cannot pass `test` out of `threads`, and adds the
/// parts of it that need more than the thread's index to `rest`.
void applyTest(Test test, ThreadSet &threads, SmallVectorImpl<Test> &rest);

/// Remembers its answers, so it must not outlive a change to control flow.
class ThreadSets {
public:
  struct Entry {
    /// The threads that may run the block.
    ThreadSet threads;
    /// What else its own branch tests.
    SmallVector<Test> rest;
  };

  const Entry &get(Block *block);
  const ThreadSet &getThreads(Operation *op) {
    return get(op->getBlock()).threads;
  }

private:
  DenseMap<Block *, std::unique_ptr<Entry>> entries;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_THREADSETS_H
