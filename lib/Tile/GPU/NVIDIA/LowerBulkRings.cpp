//===- LowerBulkRings.cpp - Run a ring of bulk copies on one partition ----===//
//
// Before:                       After, for three stages:
//   for k                         three times: fill
//     %free = ring_acquire        for k
//     bulk_copy trip k              mbarrier_wait %full[stage] parity(phase)
//     ring_commit                   use a[stage]; advance stage and phase
//     %stage = ring_wait            barrier
//     use a[stage]                  fill
//     ring_release
//
// To *fill* is to have one thread load the next trip, if there is one, into the
// stage that has been free longest, on that stage's memory barrier. The barrier
// of the block before it ends all reads of that stage. It also shows that every
// thread has seen the memory barrier's last phase end.
//
// Variables hold the stages and the phase, so waits and releases may stand
// anywhere in the ring's block. They last through any loop around the ring,
// since its memory barriers are initialised only once.
//
// Runs after the rings that span partitions are lowered, and before those of
// cp.async are.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "NVIDIA/BulkLoads.h"
#include "NVIDIA/MBarriers.h"
#include "NVIDIA/RingCursor.h"
#include "Pipeline/ProducerSlice.h"
#include "Pipeline/RingLoop.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERBULKRINGS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

class BulkRing {
public:
  explicit BulkRing(RingLoop plan);

  /// Fails, with a diagnostic, if the producer cannot run where it must.
  LogicalResult check(const Partitions &partitions);
  void separateReleases();
  void lower();

private:
  Operation *getStatement(Operation *step) {
    return plan.ring->getBlock()->findAncestorOpInBlock(*step);
  }

  RingLoop plan;
  std::string name;
  SmallVector<RingWaitOp> waits;
  /// Those that a wait may follow. The others leave nothing to load.
  SmallVector<RingReleaseOp> refills;
  /// The first op of the ring's block that holds one of its steps.
  Operation *start = nullptr;
};

} // namespace

BulkRing::BulkRing(RingLoop plan)
    : plan(plan), name(describe(plan.ring.getTiles().front(), "ring")) {
  for (Operation *step : plan.ring->getUsers()) {
    if (!start || getStatement(step)->isBeforeInBlock(start))
      start = getStatement(step);
    if (auto wait = dyn_cast<RingWaitOp>(step))
      waits.push_back(wait);
  }
  for (Operation *step : plan.ring->getUsers())
    if (auto release = dyn_cast<RingReleaseOp>(step);
        release && llvm::any_of(waits, [&](RingWaitOp wait) {
          return !getStatement(wait)->isBeforeInBlock(getStatement(release));
        }))
      refills.push_back(release);
}

LogicalResult BulkRing::check(const Partitions &partitions) {
  std::optional<Partition> threads = partitions.find(plan.ring->getBlock());
  if (!threads || llvm::any_of(plan.ring->getUsers(), [&](Operation *step) {
        return partitions.find(step->getBlock()) != threads;
      }))
    return plan.ring.emitOpError(
        "expects all the threads of one partition to take each of its steps");
  SetVector<Value> needed(llvm::from_range, plan.loop->getOperands());
  for (Operation *op : plan.getProducer()) {
    needed.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
  }
  DominanceInfo dominance;
  if (llvm::any_of(needed, [&](Value value) {
        return isDefinedOutside(value, plan.loop) &&
               !dominance.properlyDominates(value, start);
      }))
    return plan.ring.emitOpError(
        "expects a producer that can run before its first step");
  return success();
}

/// The nearest op before `op` in its block that does anything but release.
static Operation *findPreviousWork(Operation *op) {
  do
    op = op->getPrevNode();
  while (op && (isa<RingReleaseOp>(op) || isMemoryEffectFree(op)));
  return op;
}

/// Puts a barrier before each release that refills. Neighbours share one. It
/// goes outside a branch that starts with the release, where barrier placement
/// sees that it covers the whole branch.
void BulkRing::separateReleases() {
  for (Operation *place : refills) {
    while (!findPreviousWork(place) && isa<scf::IfOp>(place->getParentOp()) &&
           place->getBlock() != plan.ring->getBlock())
      place = place->getParentOp();
    Operation *previous = findPreviousWork(place);
    if (previous && isBlockBarrier(previous))
      continue;
    reportChoice(plan.loop.getLoc(), "barrier",
                 "a barrier in each trip orders the reads of " + name +
                     " before the copy that reuses their stage");
    KernelBuilder b(place);
    if (previous)
      b.setInsertionPointAfter(previous);
    else
      b.setInsertionPointToStart(place->getBlock());
    b.barrier();
  }
}

void BulkRing::lower() {
  RingOp ring = plan.ring;
  int64_t stages = ring.getStages();
  Value full = allocateMBarriers(ring->getParentOfType<KernelOp>(), stages,
                                 /*arrivals=*/1, name + "_full");
  Operation *outermost = findOutermostLoop(ring);
  KernelBuilder b(ring);
  b.setInsertionPoint(outermost);
  RingCursor consumer(b, stages, name, /*firstPhase=*/0);

  // Each stage that was filled has been waited for, so the two sides are level.
  b.setInsertionPoint(start);
  RingCursor producer(b, stages, name + "_free", std::nullopt,
                      outermost == ring ? Value() : consumer.getStage(b));
  Value first = plan.loop.getLowerBound();
  Value ahead = b.alloc({}, first.getType(), Scope::Local, name + "_ahead");
  b.store(first, ahead);
  auto fill = [&] {
    Value trip = b.named(b.load(ahead), "ahead");
    b.when(b.less(trip, plan.loop.getUpperBound()), [&] {
      Value stage = b.named(producer.getStage(b), "free_stage");
      whenElected(b, [&] {
        startBulkLoads(plan.cloneProducer(b, trip, stage), full, stage);
      });
      b.store(b.add(trip, b.number(1)), ahead);
      producer.advance(b, stage);
    });
  };
  // The last releases of the run before this one may have had no barrier.
  if (outermost != ring &&
      std::none_of(ring->getIterator(), start->getIterator(),
                   [](Operation &op) { return isBlockBarrier(&op); }))
    b.barrier();
  unrolled(b, stages, "stage", [&](Value) { fill(); });

  for (RingReleaseOp release : refills) {
    b.setInsertionPoint(release);
    fill();
  }
  for (RingWaitOp wait : waits) {
    b.setInsertionPoint(wait);
    Value stage = consumer.wait(b, full);
    consumer.advance(b, stage);
    wait.replaceAllUsesWith(stage);
  }
  plan.erase();
}

static bool isFilledInBulk(RingOp ring) {
  return llvm::any_of(ring->getUsers(), [](Operation *step) {
    auto acquire = dyn_cast<RingAcquireOp>(step);
    return acquire && BulkFill::find(acquire);
  });
}

static LogicalResult lowerRings(KernelOp kernel) {
  SmallVector<RingOp> ops = collect<RingOp>(kernel);
  llvm::erase_if(ops, [](RingOp ring) { return !isFilledInBulk(ring); });
  if (ops.empty())
    return success();
  Partitions partitions(kernel);
  SmallVector<BulkRing, 2> rings;
  for (RingOp ring : ops) {
    FailureOr<RingLoop> plan = RingLoop::findProducer(ring);
    if (failed(plan) || failed(rings.emplace_back(*plan).check(partitions)))
      return failure();
  }
  for (BulkRing &ring : rings)
    ring.separateReleases();
  for (BulkRing &ring : rings)
    ring.lower();
  return success();
}

namespace {

struct LowerBulkRingsPass : tile::impl::LowerBulkRingsBase<LowerBulkRingsPass> {
  void runOnOperation() override {
    if (!TargetAttr::lookup(getOperation()).hasFeature(feature::tma))
      return;
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lowerRings(kernel)))
        return signalPassFailure();
  }
};

} // namespace
