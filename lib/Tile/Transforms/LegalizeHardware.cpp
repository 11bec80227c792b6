//===- LegalizeHardware.cpp - Do without the hardware a target lacks ------===//
//
// Before:                             After, on a CPU or on sm_80:
//   tile.set_max_registers 24
//   tile.tma_copy %rows to %a on %full  tile.barrier
//                                       tile.copy %rows to %a
//                                       tile.barrier
//   tile.mbarrier_arrive %full          tile.mbarrier_arrive %full
//
// Work that may be complete later may also be complete at once. So a copy that
// no engine does needs no count of bytes, and its waits have nothing to do.
// Every target has memory barriers, and they move to the start of the kernel.
//
// Runs after the checks, which see the author's ops on every target, and before
// --tile-lower-sub-byte-types.
//
//===----------------------------------------------------------------------===//

#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Hardware.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LEGALIZEHARDWARE
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool hasWholeBytes(Value region) {
  return !isSubByte(getElementTypeOrSelf(region));
}

static void expand(ThreadCopyOp op, bool isAsynchronous) {
  KernelBuilder b(op);
  auto copyElement = [&](Value at) {
    auto [tensor, from] = locate(b, op.getSource(), at);
    auto [tile, to] = locate(b, op.getDest(), at);
    if (isAsynchronous && hasWholeBytes(tile)) {
      CopyElementOp::create(b, tensor, from, tile, to, op.getInside(), Value())
          .setAsync(true);
      return;
    }
    auto load = LoadOp::create(b, tensor, from);
    b.store(load, tile, to);
    if (op.getInside())
      guard(load, op.getInside());
  };
  b.loop(b.number(0), b.number(op.getDest().getType().getDimSize(0)), "lane",
         copyElement)
      ->setAttr(attr::unroll, b.getUnitAttr());
  op.erase();
}

static void legalize(KernelOp kernel, TargetAttr target) {
  bool copiesAsync = false;
  bool hasPipeline = false;
  SmallVector<Operation *> ops;
  kernel.walk([&](Operation *op) {
    auto loop = dyn_cast<PipelinedOp>(op);
    hasPipeline |= loop && loop.getStages() != 0;
    copiesAsync |= isa<ThreadCopyOp>(op);
    ops.push_back(op);
  });
  // A thread has one sequence of groups, and a pipeline counts on having it to
  // itself.
  copiesAsync &= target.isGPU() && !hasPipeline;

  for (Operation *op : ops) {
    if (auto declaration = dyn_cast<DeclareMBarriersOp>(op)) {
      op->moveBefore(&kernel.getBody()->front());
      declaration.getBarriers().getDefiningOp()->moveBefore(op);
    } else if (auto bulk = dyn_cast<TmaCopyOp>(op)) {
      if (!target.hasFeature(bulk.getBarriers() ? feature::tma
                                                : feature::tmaStore) ||
          !hasWholeBytes(bulk.getSource()) || !hasWholeBytes(bulk.getDest()))
        copyByThreads(bulk);
    } else if (auto copy = dyn_cast<ThreadCopyOp>(op)) {
      expand(copy, copiesAsync);
    } else if (auto arrival = dyn_cast<PhaseArriveOp>(op)) {
      arrival.setAfterCopies(arrival.getAfterCopies() && copiesAsync);
    } else if (isa<CommitCopiesOp, AwaitCopiesOp>(op)) {
      KernelBuilder b(op);
      if (auto wait = dyn_cast<AwaitCopiesOp>(op); wait && copiesAsync)
        AsyncWaitOp::create(b, wait.getPending());
      else if (copiesAsync)
        AsyncCommitOp::create(b);
      op->erase();
    } else if (isa<ProxyHintOp, LaunchHintOp>(op) ||
               (isa<TmaStoreWaitOp>(op) &&
                !target.hasFeature(feature::tmaStore)) ||
               (isa<AwaitGemmsOp>(op) && !target.hasFeature(feature::wgmma)) ||
               (isa<RegisterHintOp>(op) && target.getArch() != feature::arch)) {
      op->erase();
    }
  }
}

namespace {

struct LegalizeHardwarePass
    : tile::impl::LegalizeHardwareBase<LegalizeHardwarePass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      legalize(kernel, TargetAttr::lookup(kernel));
  }
};

} // namespace
