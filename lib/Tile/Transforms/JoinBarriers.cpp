//===- JoinBarriers.cpp - Let each role come to a barrier by itself -------===//
//
// Before, with 256 threads:       After:
//   if (thread < 128)               if (thread < 128)
//     A; tile.barrier                 A; tile.barrier id(1) threads(256)
//   else                            else
//     tile.barrier; B                 tile.barrier id(1) threads(256); B
//
// A GPU counts the warps that come to a barrier, from whichever instruction. So
// barriers that each miss some warps are one, if together they miss none.
//
// Runs after --tile-inline-calls, and before --tile-check-barriers, which
// refuses the barriers that this leaves short of threads.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/ThreadSets.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_JOINBARRIERS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr uint32_t lastBarrier = 15;

static void joinBarriers(KernelOp kernel) {
  SmallVector<BarrierOp> barriers = collect<BarrierOp>(kernel);
  int64_t count = kernel.getThreadCount();
  if (barriers.size() < 2 || count % warpSize != 0)
    return;
  ThreadSets sets;
  ThreadSet reached(count);
  SmallVector<BarrierOp> partial;
  for (BarrierOp barrier : barriers) {
    // Those wait for fewer: for a partition, or for the threads that have not
    // left early.
    if (!isBlockBarrier(barrier) || barrier->getParentOfType<PartitionOp>() ||
        barrier->getParentOfType<BlockOp>() ||
        barrier->getParentOfType<ParallelOp>())
      continue;
    const ThreadSet &threads = sets.getThreads(barrier);
    if (threads.all() || threads.none())
      continue;
    if (getHull(threads).size != threads.count())
      return;
    reached |= threads;
    partial.push_back(barrier);
  }
  auto ids = llvm::seq_inclusive<uint32_t>(1, lastBarrier);
  auto id = llvm::find_if(ids, [&](uint32_t each) {
    return llvm::none_of(
        barriers, [&](BarrierOp barrier) { return barrier.getId() == each; });
  });
  if (!reached.all() || id == ids.end())
    return;
  for (BarrierOp barrier : partial) {
    barrier.setId(*id);
    barrier.setThreads(count);
  }
}

namespace {

struct JoinBarriersPass : tile::impl::JoinBarriersBase<JoinBarriersPass> {
  void runOnOperation() override {
    llvm::for_each(collect<KernelOp>(getOperation()), joinBarriers);
  }
};

} // namespace
