//===- InsertBarriers.cpp - Order a block's memory accesses ---------------===//
//
// Before: threads may race on a tile or a tensor.
//   tile.store %x, %ring[%tid]
//   %y = tile.load %ring[%next]
// After: a barrier separates the two, across the trips of a loop too.
//
// On a GPU it runs after shared memory is assigned, since two tiles may have
// the same bytes. A barrier in a branch waits for the threads that take it.
//
// An asynchronous access may happen as late as any wait for such accesses, so
// it is pending again after each, whatever barriers it has passed. One that all
// threads wait for themselves is pending only for those of other partitions.
//
// Threads that wait for a signal cannot also come to a barrier of the block. So
// all that a handoff touches is ordered before it starts. Inside it, the author
// orders one role against another, and each partition gets its own barriers.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Hazards.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Remarks.h"
#include "Tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INSERTBARRIERS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether every thread of the partition around `access` waits for it to
/// complete, before that thread does anything that conflicts with it.
static bool isAwaitedByAll(const Access &access) {
  Synchronization sync = getSynchronization(access.op);
  return sync.asynchrony == Asynchrony::Starts && sync.peers == Peers::Block;
}

namespace {

class BarrierPlacer {
public:
  BarrierPlacer(KernelOp kernel, ArrayRef<Value> threadIds)
      : kernel(kernel), partitions(kernel), hazards(uniformity, threadIds),
        signals(kernel), isGPU(TargetAttr::lookup(kernel).isGPU()) {}

  void run() {
    for (const Access &access : getSharedAccesses(kernel))
      if (getSynchronization(access.op).asynchrony == Asynchrony::Starts &&
          !isAwaitedByAll(access))
        asynchronous.push_back({access, kernel});
    SmallVector<PendingAccess> pending;
    if (isGPU || uniformity.containsPerThread(kernel))
      visit(kernel.getBody(), pending);
  }

private:
  SmallVector<Access> getSharedAccesses(Operation *op) const;
  Operation *findTripBarrier(Operation *op) const;
  PartitionOp gatherWarpsOfBoth(Operation *op, Operation *earlier,
                                Operation *later);
  bool needsBarrier(Operation *op, const PendingAccess &earlier,
                    const Access &later);
  bool needsBarrier(Operation *op, ArrayRef<PendingAccess> pending,
                    ArrayRef<Access> accesses);
  void visit(Block *block, SmallVector<PendingAccess> &pending);
  SmallVector<PendingAccess> visitRegions(Operation *op);

  KernelOp kernel;
  Partitions partitions;
  const Uniformity &uniformity = partitions.getUniformity();
  Hazards hazards;
  Signals signals;
  bool isGPU;
  /// A wait does not say which trip of which loop started them.
  SmallVector<PendingAccess> asynchronous;
  struct Visits {
    int count = 0;
    /// What the regions left pending at the last one.
    SmallVector<PendingAccess> pending;
  };
  DenseMap<Operation *, Visits> visited;
  /// The partitions that were made only to hold a barrier.
  DenseSet<Operation *> gatherings;
};

} // namespace

static void report(Operation *op, const PendingAccess &earlier,
                   const Access &later) {
  if (!wantsRemarks(op))
    return;
  auto spell = [&](const Access &access) {
    return (access.writes ? "the write to " : "the read of ") +
           describe(access.storage, "a tile") + " at " +
           describeLine(access.op->getLoc(), op->getLoc());
  };
  bool sharesBytes = earlier.access.storage != later.storage;
  reportChoice(op->getLoc(), "barrier",
               "a barrier here orders " + spell(earlier.access) +
                   (earlier.loop ? ", in the previous trip," : "") +
                   " before " + spell(later) +
                   (sharesBytes ? "; they may be the same memory" : ""));
}

static void warnOfDeadlock(const Access &earlier, const Access &later) {
  InFlightDiagnostic warning =
      emitWarning(later.op->getLoc())
      << "this use of " << describe(later.storage, "a tile")
      << " needs a barrier for all threads, which those that are waiting for a "
         "signal cannot reach; move it into a branch of one role, or past the "
         "signal";
  warning.attachNote(earlier.op->getLoc()) << "it must follow this one";
}

/// The accesses under `op` that another thread could notice.
SmallVector<Access> BarrierPlacer::getSharedAccesses(Operation *op) const {
  SmallVector<Access> accesses = getAccesses(op);
  llvm::erase_if(accesses, [&](const Access &access) {
    Scope scope = getScope(access.storage);
    return scope == Scope::Local || (isGPU && scope == Scope::Fragment);
  });
  return accesses;
}

/// The first barrier that every trip passes, if `op` is a loop with one.
Operation *BarrierPlacer::findTripBarrier(Operation *op) const {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || !partitions.find(loop.getBody()))
    return nullptr;
  auto barrier = llvm::find_if(
      *loop.getBody(), [](Operation &inner) { return isBlockBarrier(&inner); });
  return barrier == loop.getBody()->end() ? nullptr : &*barrier;
}

/// A partition just before `op` for the warps that make two accesses, if they
/// all get there and are fewer than those that do.
PartitionOp BarrierPlacer::gatherWarpsOfBoth(Operation *op, Operation *earlier,
                                             Operation *later) {
  std::optional<Partition> around = partitions.find(op->getBlock());
  std::optional<Partition> warps = signals.findWarpsOfBoth(earlier, later);
  if (!around || !warps || *warps == *around || warps->first < around->first ||
      warps->getEnd() > around->getEnd())
    return nullptr;
  for (Operation *previous = op->getPrevNode(); gatherings.contains(previous);
       previous = previous->getPrevNode())
    if (Partition::of(cast<PartitionOp>(previous)) == *warps)
      return cast<PartitionOp>(previous);
  KernelBuilder b(op);
  PartitionOp partition = buildPartition(b, *warps);
  gatherings.insert(partition);
  return partition;
}

/// Whether a barrier before `op` must order the two accesses. Within a handoff,
/// this orders them itself if one partition can.
bool BarrierPlacer::needsBarrier(Operation *op, const PendingAccess &earlier,
                                 const Access &later) {
  bool isInHandoff =
      signals.shareHandoff(earlier.access.op, later.op, earlier.loop);
  if (isInHandoff &&
      signals.speaksForPartition(earlier.access.op, later.op, op)) {
    report(op, earlier, later);
    return true;
  }
  if ((isInHandoff && signals.isAuthorsToOrder(earlier.access.op, later.op)) ||
      !hazards.isHazard(earlier, later))
    return false;
  PartitionOp partition =
      isInHandoff ? signals.findPartitionOfBoth(earlier.access.op, later.op)
                  : nullptr;
  if (partition && !op->isAncestor(partition))
    partition = nullptr;
  if (isInHandoff && !partition)
    partition = gatherWarpsOfBoth(op, earlier.access.op, later.op);
  if (!partition) {
    report(op, earlier, later);
    if (isInHandoff && signals.isWaitedOver(op))
      warnOfDeadlock(earlier.access, later);
    return true;
  }
  if (Operation *first = &partition.getBody()->front();
      !isBlockBarrier(first)) {
    report(first, earlier, later);
    KernelBuilder(first).barrier();
  }
  return false;
}

bool BarrierPlacer::needsBarrier(Operation *op, ArrayRef<PendingAccess> pending,
                                 ArrayRef<Access> accesses) {
  return llvm::any_of(pending, [&](const PendingAccess &earlier) {
    return llvm::any_of(accesses, [&](const Access &later) {
      return needsBarrier(op, earlier, later);
    });
  });
}

void BarrierPlacer::visit(Block *block, SmallVector<PendingAccess> &pending) {
  for (Operation &op : *block) {
    // A producer is one thread. It writes only stages, which their rings order,
    // and reads nothing that is written before the consumer has waited for it.
    if (isProducerRole(&op))
      continue;
    if (isBlockBarrier(&op) || signals.ordersItsRole(&op)) {
      pending.clear();
      continue;
    }
    if (const Handoff *handoff = signals.findHandoff(&op);
        handoff && handoff->first == &op) {
      SmallVector<Access> all;
      for (Operation &inner : handoff->getOps())
        llvm::append_range(all, getSharedAccesses(&inner));
      if (needsBarrier(&op, pending, all)) {
        KernelBuilder(&op).barrier();
        pending.clear();
      }
    }
    bool canWaitInside = op.getNumRegions() != 0 && !isa<ParallelOp>(op);
    // The second visit sees the barriers of the first. More would change
    // nothing, and double the work with each level of loops.
    if (canWaitInside && ++visited[&op].count <= 2) {
      SmallVector<PendingAccess> left = visitRegions(&op);
      visited[&op].pending = std::move(left);
    }

    // A loop's own barrier orders all that follows it.
    SmallVector<Access> accesses;
    Operation *tripBarrier = findTripBarrier(&op);
    if (tripBarrier)
      for (Operation &inner : llvm::make_range(tripBarrier->getBlock()->begin(),
                                               tripBarrier->getIterator()))
        llvm::append_range(accesses, getSharedAccesses(&inner));
    else
      accesses = getSharedAccesses(&op);
    bool hasHazard = needsBarrier(&op, pending, accesses);
    if (hasHazard)
      KernelBuilder(&op).barrier();
    if (hasHazard || (tripBarrier && getTripCount(cast<scf::ForOp>(op)) > 0))
      pending.clear();

    if (canWaitInside)
      llvm::append_range(pending, visited[&op].pending);
    // A barrier in a divergent region orders nothing for the threads that stay
    // outside, so all of the region's accesses are still pending. Only a CPU's
    // lockstep keeps those threads back, and coroutines are not in lockstep.
    if (!canWaitInside || ((isGPU || !signals.empty()) &&
                           uniformity.isDivergent(&op.getRegion(0).front())))
      for (const Access &access : accesses)
        if (isa<PartitionOp>(op) || !isAwaitedByAll(access))
          pending.push_back({access});
    if (getSynchronization(&op).asynchrony == Asynchrony::Completes)
      llvm::append_range(pending, asynchronous);
  }
}

/// Orders the accesses of the regions of `op` among themselves. Returns what
/// they leave pending.
SmallVector<PendingAccess> BarrierPlacer::visitRegions(Operation *op) {
  SmallVector<PendingAccess> pending;
  SmallVector<PendingAccess> inside;
  auto visitAll = [&] {
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        // Different threads may take the arms of a branch at the same time.
        visit(&block, inside);
        llvm::append_range(pending, inside);
        if (isa<scf::IfOp>(op) && !uniformity.isDivergent(&block))
          inside.clear();
      }
  };
  visitAll();
  if (isa<scf::IfOp, PartitionOp>(op))
    return pending;
  // A second walk orders the end of one trip before the start of the next. It
  // leaves nothing pending that the first walk did not.
  for (PendingAccess &earlier : inside)
    earlier.loop = op;
  size_t known = pending.size();
  visitAll();
  pending.truncate(known);
  return pending;
}

namespace {

struct InsertBarriersPass : tile::impl::InsertBarriersBase<InsertBarriersPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      BarrierPlacer(kernel, gatherThreadIds(kernel)).run();
  }
};

} // namespace
