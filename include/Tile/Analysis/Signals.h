//===- Signals.h - Where a block's threads wait for each other --*- C++ -*-===//
//
// A block's threads mostly go through its statements in order. They cannot when
// some wait, at a barrier that counts its threads or in a loop that polls a
// flag, for what others do in a later statement:
//
//   if (thread < 32)  { write; barrier id(1) threads(64) }     <- first
//   if (thread >= 32) { barrier id(1) threads(64); read }      <- last
//
// Such a run of statements is a *handoff*. A barrier for the whole block inside
// it would never complete, and its roles run at the same time. Handoffs are as
// short as can be shown, since the compiler orders less within them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_SIGNALS_H
#define TILE_ANALYSIS_SIGNALS_H

#include "Tile/Analysis/ThreadSets.h"
#include "Tile/Analysis/WaitLoops.h"

namespace mlir::tile {

/// Consecutive ops of one block.
struct Handoff {
  Operation *first;
  Operation *last;
  /// Whether threads take turns in the same code, as under a lock.
  bool isContended = false;

  bool contains(Operation *op) const;
  auto getOps() const {
    return llvm::make_range(first->getIterator(), ++last->getIterator());
  }
};

/// The order in the text of two ops, neither of which is inside the other.
bool comesFirst(Operation *lhs, Operation *rhs);

/// Whether `statement` both signals and uses the block's data. One that only
/// signals may do so for other threads.
bool isRoleOfItsOwn(Operation *statement);

class Signals {
public:
  explicit Signals(KernelOp kernel);

  /// Whether the block can run in lockstep, one statement after another.
  bool empty() const { return handoffs.empty() && !maySkew; }
  /// Whether a thread may wait for another lane of its own warp.
  bool splitsWarps() const { return waitsForLane; }

  /// The handoff that `op` is part of or inside, or null.
  const Handoff *findHandoff(Operation *op) const;
  /// Whether two ops are in one run of one handoff. `loop`, if any, took
  /// another trip between them.
  bool shareHandoff(Operation *earlier, Operation *later,
                    Operation *loop) const;

  /// For two accesses of one handoff: whether different roles make them.
  bool isAuthorsToOrder(Operation *earlier, Operation *later);
  /// The innermost partition around `later` that has all of `earlier`'s
  /// threads.
  PartitionOp findPartitionOfBoth(Operation *earlier, Operation *later);
  /// The threads that make either access, if they are a range of whole warps.
  std::optional<Partition> findWarpsOfBoth(Operation *earlier,
                                           Operation *later);
  /// For two accesses of one handoff: whether one polls or sets a flag on
  /// behalf of its partition's other threads, which make the other access. A
  /// barrier before `place` then passes the signal on.
  bool speaksForPartition(Operation *earlier, Operation *later,
                          Operation *place);
  /// Whether threads that come to an earlier barrier of `op`'s handoff wait
  /// there until others have passed `op`.
  bool isWaitedOver(Operation *op);
  /// Whether `op` is a barrier in a handoff, in a role that is no partition.
  /// The compiler has no barrier for just those threads, so this one must
  /// serve.
  bool ordersItsRole(Operation *op);
  /// A wait between `role` and threads that are outside it, but in the same
  /// partition. Null if none can be shown.
  Operation *findWaitForNeighbours(Block *role);

private:
  /// Two ops that must be in one handoff, in the order of the text.
  struct Link {
    Operation *from;
    Operation *to;
    bool isContended;
    /// Whether `from` waits for a flag that no other trip or block can set.
    bool isCertain = false;
  };

  void addLinks(const WaitLoop &wait);
  void addLinks(Operation *barrier);
  bool isUncertain(Block *block);
  bool isUncertain(Operation *op);
  const ThreadSet &getActors(Operation *op);
  std::optional<int64_t> countArrivals(Operation *barrier, unsigned thread,
                                       Block *from);
  bool canComplete(ArrayRef<Operation *> ops, Block *from);
  bool isSelfContained(Operation *op);
  bool actsAsOne(PartitionOp role);
  void findHandoffs(Block *block);

  KernelOp kernel;
  /// Absent if the kernel has nothing that could signal.
  std::optional<Partitions> partitions;
  ThreadSets sets;
  /// The barriers that count their threads.
  SmallVector<Operation *> barriers;
  /// The reads and the writes of flags that pass between the block's threads.
  DenseSet<Operation *> polls, releases;
  SmallVector<Link> links;
  /// The barriers and the ends of links, and each op around one.
  DenseSet<Operation *> involved;
  SmallVector<Handoff> handoffs;
  /// Whether a wait may be for another trip of a loop around it.
  bool maySkew = false;
  bool waitsForLane = false;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_SIGNALS_H
