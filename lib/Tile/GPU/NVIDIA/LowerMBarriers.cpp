//===- LowerMBarriers.cpp - Set up the author's memory barriers -----------===//
//-===//
//
// Before:                               After:
//   tile.mbarriers %full arrivals [32]    if (thread == 0) mbarrier_init %full
//                                         tile.barrier
//   tile.tma_copy %rows to %a on %full    if (elected)
//                                           mbarrier_expect %full bytes(n)
//                                           bulk_load %rows to %a on %full
//   tile.mbarrier_arrive %full            tile.mbarrier_arrive %full
//
// Arrivals and waits are instructions already. They stay the author's ops,
// since they tell the later passes where the kernel's roles wait for each
// other.
//
// Runs after --tile-gpu-converge and --tile-gpu-add-fallback, and before shared
// memory is allocated.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/MBarriers.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/MBarriers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Hardware.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERMBARRIERS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// `partial` are the arrivals and waits that only some threads of the partition
/// around `copy` may run. The elected thread must issue the copy after the
/// waits before it, and expect its bytes before the arrivals after it.
static void startLoad(TmaCopyOp copy, ArrayRef<Operation *> partial) {
  KernelBuilder b(copy);
  if (llvm::any_of(partial, llvm::IsaPred<PhaseWaitOp>))
    ensureBarrier(b);
  whenElected(b, [&] {
    MBarrierExpectOp::create(b, copy.getBarriers(), copy.getIndex(),
                             b.i32(getTileBytes(copy.getDest())));
    BulkLoadOp::create(b, copy.getSource(), copy.getDest(), copy.getBarriers(),
                       copy.getIndex(), copy.getEvictAttr());
  });
  if (llvm::any_of(partial, [&](Operation *op) {
        return isa<PhaseArriveOp>(op) &&
               MBarrier::of(op).mayBe(MBarrier::of(copy));
      }))
    b.barrier();
  copy.erase();
}

static void startLoads(KernelOp kernel) {
  SmallVector<std::pair<TmaCopyOp, SmallVector<Operation *>>> loads;
  Partitions partitions(kernel);
  for (TmaCopyOp copy : collect<TmaCopyOp>(kernel)) {
    Partition own = Partition::around(copy);
    SmallVector<Operation *> partial = collect<Operation *>(kernel);
    llvm::erase_if(partial, [&](Operation *op) {
      if (!isa<PhaseArriveOp, PhaseWaitOp>(op))
        return true;
      Partition theirs = Partition::around(op);
      return theirs.getEnd() <= own.first || own.getEnd() <= theirs.first ||
             (theirs.contains(own.first) && theirs.contains(own.getEnd() - 1) &&
              partitions.find(op->getBlock()));
    });
    loads.emplace_back(copy, std::move(partial));
  }
  for (auto &[copy, partial] : loads)
    startLoad(copy, partial);
}

static LogicalResult lower(KernelOp kernel) {
  if (!contains(kernel, llvm::IsaPred<DeclareMBarriersOp, TmaStoreWaitOp>))
    return success();
  if (failed(Partitions(kernel).requireForCollectives()))
    return failure();
  for (TmaCopyOp copy : collect<TmaCopyOp>(kernel))
    if (!copy.getBarriers() || !copy.getDest().getType().hasStaticShape())
      return copy.emitOpError("needs --tile-gpu-select-tma-copies first");
  expandCommits(kernel);
  startLoads(kernel);
  // Only the thread that issued the stores waits, so a barrier tells the
  // others.
  for (TmaStoreWaitOp wait : collect<TmaStoreWaitOp>(kernel)) {
    KernelBuilder b(wait);
    BulkWaitOp::create(b, wait.getRead());
    b.barrier();
    wait.erase();
  }
  for (DeclareMBarriersOp op : collect<DeclareMBarriersOp>(kernel)) {
    initializeMBarriers(op.getBarriers().getDefiningOp<AllocOp>(),
                        op.getArrivals());
    op.erase();
  }
  return success();
}

namespace {

struct LowerMBarriersPass : tile::impl::LowerMBarriersBase<LowerMBarriersPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lower(kernel)))
        return signalPassFailure();
  }
};

} // namespace
