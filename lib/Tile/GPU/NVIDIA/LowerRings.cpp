//===- LowerRings.cpp - Run a ring on groups of cp.async ------------------===//
//
// Before:                       After, for three stages:
//   for k                         for s in [0, 2): copy trip s to a[s]; commit
//     %free = ring_acquire        for k
//     copy trip k to a[free]        wait until one group is in flight; barrier
//     ring_commit                   copy trip k + 2 to a[(k + 2) % 3]; commit
//     %stage = ring_wait            use a[k % 3]
//     use a[stage]
//     ring_release
//
// The same threads produce and consume, and the producer's element copies
// become `async`. A copy past the last trip is skipped, but its group is still
// committed, so one count of groups is right for any number of trips.
//
// One barrier a trip stands for both waits of the ring. After the wait for trip
// k's group, it shows each thread's part of that trip to the others. It also
// ends the reads of trip k - 1, whose stage the next copies overwrite.
//
// Runs before barriers are placed. That pass needs no knowledge of rings:
// within a trip, the stage that is written and the one that is read provably
// differ.
//
//===----------------------------------------------------------------------===//

#include "Pipeline/RingLoop.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERRINGS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void startCopies(KernelBuilder &b, RingLoop &plan, Value trip,
                        Value stage) {
  for (Operation *op : plan.cloneProducer(b, trip, stage))
    for (CopyElementOp copy : collect<CopyElementOp>(op))
      if (llvm::is_contained(plan.ring.getTiles(), copy.getDest()))
        copy.setAsync(true);
}

static void lower(RingLoop &plan) {
  scf::ForOp loop = plan.loop;
  int64_t stages = plan.ring.getStages();
  reportChoice(loop.getLoc(), "barrier",
               "a barrier in each trip orders the copies of its stage before "
               "their reads, and the last trip's reads before the copies that "
               "reuse their stage");
  KernelBuilder b(loop);
  Value first = loop.getLowerBound();
  Value limit = loop.getUpperBound();
  b.loop(b.number(0), b.number(stages - 1), "stage", [&](Value stage) {
     b.when(b.less(first, b.sub(limit, stage)),
            [&] { startCopies(b, plan, b.add(first, stage), stage); });
     AsyncCommitOp::create(b);
   })->setAttr(attr::unroll, b.getUnitAttr());

  b.setInsertionPoint(plan.acquire);
  Value trip = loop.getInductionVar();
  AsyncWaitOp::create(b, stages - 2);
  b.barrier();
  b.when(b.less(trip, b.sub(limit, b.number(stages - 1))), [&] {
    Value ahead = b.named(b.add(trip, b.number(stages - 1)), "ahead");
    startCopies(b, plan, ahead,
                b.named(plan.buildStage(b, ahead), "free_stage"));
  });
  AsyncCommitOp::create(b);
  plan.wait.replaceAllUsesWith(b.named(plan.buildStage(b, trip), "stage"));
  plan.erase();
}

namespace {

struct LowerRingsPass : tile::impl::LowerRingsBase<LowerRingsPass> {
  void runOnOperation() override {
    for (RingOp ring : collect<RingOp>(getOperation())) {
      FailureOr<RingLoop> plan = RingLoop::find(ring);
      if (failed(plan))
        return signalPassFailure();
      lower(*plan);
    }
  }
};

} // namespace
