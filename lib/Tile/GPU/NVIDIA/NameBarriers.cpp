//===- NameBarriers.cpp - Make a partition's barriers wait for it alone ---===//
//
// Before:                            After:
//   tile.partition warps(0 to 3)       tile.partition warps(0 to 3)
//     tile.barrier                       tile.barrier id(1) threads(96)
//   tile.partition warps(3 to 4)       tile.partition warps(3 to 4)
//     tile.barrier                       tile.barrier warp
//
// Runs when every barrier is placed, and all of a partition reaches each.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"

namespace mlir::tile {
#define GEN_PASS_DEF_NAMEBARRIERS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int lastBarrier = TurnOp::barriers - 1;

/// Barrier 0 is the whole block's, so threads that go on to that one would
/// arrive at an author's barrier 0 for fewer.
static void moveOffBlockBarrier(KernelOp kernel, SmallVector<int> &free) {
  SmallVector<BarrierOp> barriers = collect<BarrierOp>(kernel);
  llvm::erase_if(barriers, [](BarrierOp barrier) {
    return !barrier.getThreads() || barrier.getId().value_or(0) != 0;
  });
  if (free.empty() || llvm::all_of(barriers, [&](BarrierOp barrier) {
        return *barrier.getThreads() >= kernel.getThreadCount();
      }))
    return;
  for (BarrierOp barrier : barriers)
    barrier.setId(free.front());
  free.erase(free.begin());
}

static LogicalResult nameBarriers(KernelOp kernel) {
  SmallVector<int> free = llvm::to_vector(llvm::seq_inclusive(1, lastBarrier));
  kernel.walk([&](BarrierOp barrier) {
    llvm::erase(free, static_cast<int>(barrier.getId().value_or(0)));
  });
  kernel.walk([&](TurnOp turn) {
    for (uint32_t index = 0; index < turn.getCount(); ++index)
      llvm::erase(free, static_cast<int>(turn.getFirst() + index));
  });
  moveOffBlockBarrier(kernel, free);
  DenseMap<std::pair<int64_t, int64_t>, int> ids;
  auto name = [&](auto op) {
    Partition partition = Partition::around(op);
    if (op.getThreads() ||
        (partition.size == kernel.getThreadCount() && !getRoleAround(op)))
      return WalkResult::advance();
    int &id = ids[{partition.first, partition.size}];
    if (id == 0 && free.empty())
      return WalkResult(op.emitError("this kernel needs more than the ")
                        << lastBarrier + 1
                        << " barriers that a GPU has; fewer ranges of threads "
                           "must work apart");
    // A block holds every barrier up to the highest that it names.
    if (id == 0) {
      id = free.front();
      free.erase(free.begin());
    }
    op.setId(id);
    op.setThreads(llvm::alignTo(partition.size, warpSize));
    return WalkResult::advance();
  };
  return failure(kernel
                     .walk([&](Operation *op) {
                       auto barrier = dyn_cast<BarrierOp>(op);
                       if (barrier && !barrier.getWarp() &&
                           !barrier.getThreads() &&
                           Partition::around(op).size <= warpSize &&
                           kernel.getThreadCount() > warpSize)
                         barrier.setWarp(true);
                       if (barrier && !barrier.getWarp())
                         return name(barrier);
                       return isa<BarrierVoteOp>(op)
                                  ? name(cast<BarrierVoteOp>(op))
                                  : WalkResult::advance();
                     })
                     .wasInterrupted());
}

namespace {

struct NameBarriersPass : tile::impl::NameBarriersBase<NameBarriersPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(nameBarriers(kernel)))
        return signalPassFailure();
  }
};

} // namespace
