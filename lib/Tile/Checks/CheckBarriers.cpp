//===- CheckBarriers.cpp - Refuse barriers that cannot complete -----------===//
//
// Given:
//   tile.kernel (%bx) in (1) threads(64) {
//     scf.if %thread_is_below_32 {
//       tile.barrier
// It reports:
//   error: this barrier waits for all 64 threads of the block, but thread 32
//   never reaches it
//
// Runs after --tile-inline-calls, and before --tile-lower-early-exits: a thread
// that has exited is not waited for, and only tile.leave tells an exit from a
// branch.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/ThreadSets.h"
#include "Tile/Checks/Passes.h"
#include "Tile/IR/Walk.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKBARRIERS
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The threads that provably never reach `op`, although it waits for them.
static std::optional<llvm::BitVector> getMissedThreads(Operation *op) {
  // Threads that have left early are not waited for.
  if (op->getParentOfType<ParallelOp>() || op->getParentOfType<BlockOp>())
    return std::nullopt;
  return getAbsentThreads(op);
}

static LogicalResult checkBlockBarrier(Operation *op) {
  std::optional<llvm::BitVector> absent = getMissedThreads(op);
  Partition awaited = Partition::around(op);
  int missing =
      absent ? absent->find_first_in(awaited.first, awaited.getEnd()) : -1;
  if (missing < 0)
    return success();
  return op->emitError("this barrier waits for all ")
         << awaited.size << " threads of the "
         << (op->getParentOfType<PartitionOp>() ? "partition" : "block")
         << ", but thread " << missing << " never reaches it";
}

static LogicalResult checkCountedBarrier(BarrierOp barrier,
                                         ArrayRef<BarrierOp> barriers) {
  std::optional<llvm::BitVector> absent = getMissedThreads(barrier);
  if (!absent)
    return success();
  // Warps may come to it on different trips of a loop.
  unsigned present = barrier->getParentOfType<LoopLikeOpInterface>()
                         ? ThreadSets().getThreads(barrier).count()
                         : absent->size() - absent->count();
  // A named barrier may be joined from several places.
  auto sharesId = [&](BarrierOp other) {
    return other != barrier && other.getId() == barrier.getId();
  };
  if (llvm::alignTo(present, 32) >= *barrier.getThreads() ||
      llvm::any_of(barriers, sharesId))
    return success();
  return barrier.emitError("this barrier waits for ")
         << *barrier.getThreads() << " threads, but only " << present
         << " ever reach it";
}

namespace {

struct CheckBarriersPass : tile::impl::CheckBarriersBase<CheckBarriersPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      SmallVector<BarrierOp> barriers = collect<BarrierOp>(kernel);
      for (BarrierOp barrier : barriers)
        if (barrier.getThreads() && !barrier.getArrive() &&
            failed(checkCountedBarrier(barrier, barriers)))
          signalPassFailure();
      for (Operation *op : collect<SynchronizationOpInterface>(kernel))
        if (isBlockBarrier(op) && failed(checkBlockBarrier(op)))
          signalPassFailure();
    }
    markAllAnalysesPreserved();
  }
};

} // namespace
