//===- LowerSplitRings.cpp - Run a ring between two roles -----------------===//
//
// Each stage has a `full` and an `empty` memory barrier.
//
// Before:                     After:
//   ring_acquire                mbarrier_wait %empty[stage] parity(phase)
//   bulk_copy                   mbarrier_arrive %full[stage] expect(bytes)
//   ring_commit                 bulk_load on %full[stage]
//
//   ring_wait                   mbarrier_wait %full[stage] parity(phase)
//   ring_release                a few threads: mbarrier_arrive %empty[stage]
//
// Each role keeps its stage and its phase in variables, so the steps may stand
// anywhere in it. The producer starts with parity 1, for which a new barrier
// does not wait. The stage advances, and the phase flips as the stage wraps.
//
// With a multicast copy, each producer writes the stage in both blocks of the
// cluster, and still expects all of its own block's bytes. Each consumer then
// arrives at both `empty` barriers. The cluster meets once its barriers are
// initialised. A producer ends by waiting for every stage to be free, which
// keeps its block alive for as long as the other may signal it.
//
// Runs after --tile-gpu-specialize-warps, and after GEMMs are overlapped, since
// that moves releases.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/BulkLoads.h"
#include "NVIDIA/MBarriers.h"
#include "NVIDIA/RingCursor.h"
#include "NVIDIA/Warpgroups.h"
#include "Pipeline/ProducerSlice.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Programs.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERSPLITRINGS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

class SplitRing {
public:
  explicit SplitRing(RingOp ring)
      : ring(ring), name(describe(ring.getTiles().front(), "ring")) {}

  /// Fails, with a diagnostic, unless each step is in its role.
  LogicalResult findSteps();
  void lower();

private:
  int64_t chooseThreadsPerArrival();
  void release(KernelBuilder &b, Value stage);
  void lowerProducer();
  void lowerConsumer();
  void outlastPeer(const RingCursor &cursor);

  RingOp ring;
  std::string name;
  PartitionOp producer;
  PartitionOp consumer;
  SmallVector<BulkFill> fills;
  SmallVector<RingWaitOp> waits;
  SmallVector<RingReleaseOp> releases;

  Value full;
  Value empty;
  /// How many of the consumer's threads one arrival at `empty` stands for.
  int64_t threadsPerArrival = warpSize;
  bool isMulticast = false;
};

} // namespace

/// A role's place in a ring, as variables at the start of the role.
static RingCursor startCursor(PartitionOp role, int64_t stages,
                              const Twine &name,
                              std::optional<int> firstPhase) {
  KernelBuilder b(role);
  Operation *start = &role.getBody()->front();
  b.setInsertionPoint(isa<SetRegistersOp>(start) ? start->getNextNode()
                                                 : start);
  return {b, stages, name, firstPhase};
}

LogicalResult SplitRing::findSteps() {
  auto kernel = ring->getParentOfType<KernelOp>();
  size_t commits = 0;
  bool isValid = ring->getParentOp() == kernel;
  kernel.walk([&](Operation *step) {
    if (!llvm::is_contained(step->getOperands(), ring.getResult()))
      return;
    bool produces = isa<RingAcquireOp, RingCommitOp>(step);
    PartitionOp role = getRoleAround(step);
    isValid &= role && isProducerRole(role) == produces;
    (produces ? producer : consumer) = role;
    commits += isa<RingCommitOp>(step);
    if (auto acquire = dyn_cast<RingAcquireOp>(step)) {
      std::optional<BulkFill> fill = BulkFill::find(acquire);
      isValid &= fill.has_value();
      if (!fill)
        return;
      fills.push_back(*fill);
      isMulticast |= llvm::any_of(
          fill->copies, [](BulkCopyOp copy) { return copy.getMulticast(); });
    } else if (auto wait = dyn_cast<RingWaitOp>(step)) {
      waits.push_back(wait);
    } else if (auto release = dyn_cast<RingReleaseOp>(step)) {
      releases.push_back(release);
    }
  });
  if (!isValid || commits != fills.size() || !consumer)
    return ring.emitOpError(
        "expects to stand before a producer that fills its stages by bulk "
        "copies, and a consumer that waits for them");
  return success();
}

/// A stage is free once every thread has seen it become full, and is done with
/// it. One lane can say so for its warp, once the warp has met. One thread can
/// for its warpgroup if only `wgmma` reads the stage, and does after each wait:
/// all four warps have issued a `wgmma` that has completed.
int64_t SplitRing::chooseThreadsPerArrival() {
  SmallVector<Access> uses = getAccesses(consumer);
  llvm::erase_if(uses, [&](const Access &use) {
    return !llvm::is_contained(ring.getTiles(), use.storage) ||
           isa<GemmWaitOp>(use.op);
  });
  auto isWGMMA = [](const Access &use) {
    auto gemm = dyn_cast<GemmOp>(use.op);
    return gemm && getWGMMA(gemm);
  };
  auto isFollowedByUse = [&](RingWaitOp wait) {
    return llvm::any_of(uses, [&](const Access &use) {
      return use.op->getBlock() == wait->getBlock() &&
             getLeadingIndex(use).second == wait.getStage();
    });
  };
  return llvm::all_of(uses, isWGMMA) && llvm::all_of(waits, isFollowedByUse) &&
                 isWholeWarpgroups(Partition::of(consumer))
             ? WGMMAAttr::threads
             : warpSize;
}

void SplitRing::release(KernelBuilder &b, Value stage) {
  if (threadsPerArrival == warpSize)
    BarrierOp::create(b, /*warp=*/true, IntegerAttr(), IntegerAttr(),
                      /*arrive=*/false);
  Value thread = buildLinearThreadId(b, ring->getParentOfType<KernelOp>());
  Value place = b.rem(thread, b.number(threadsPerArrival));
  if (isMulticast)
    b.when(b.less(place, b.number(clusterSize)),
           [&] { ClusterArriveOp::create(b, empty, stage, place); });
  else
    b.when(b.equal(place, b.number(0)),
           [&] { MBarrierArriveOp::create(b, empty, stage, Value()); });
}

/// Has the producer's thread, as its last act, take each stage once more.
void SplitRing::outlastPeer(const RingCursor &cursor) {
  Block *thread = producer.getBody();
  for (Operation *op = fills.front().acquire; op != producer;
       op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
        branch && branch.getCondition().getDefiningOp<ElectOp>())
      thread = op->getBlock();
  KernelBuilder b(fills.front().acquire);
  b.setInsertionPoint(thread->getTerminator());
  b.loop(b.number(0), b.number(ring.getStages()), "left",
         [&](Value) { cursor.advance(b, cursor.wait(b, empty)); });
}

void SplitRing::lowerProducer() {
  RingCursor cursor =
      startCursor(producer, ring.getStages(), name, /*firstPhase=*/1);
  if (isMulticast)
    outlastPeer(cursor);
  for (BulkFill &fill : fills) {
    KernelBuilder b(fill.acquire);
    Value stage = cursor.wait(b, empty);
    fill.acquire.replaceAllUsesWith(stage);
    startBulkLoads(
        llvm::to_vector(llvm::make_pointer_range(llvm::make_range(
            ++fill.acquire->getIterator(), fill.commit->getIterator()))),
        full, stage);
    b.setInsertionPoint(fill.commit);
    cursor.advance(b, stage);
    fill.acquire.erase();
    fill.commit.erase();
  }
}

/// The release that is the next step after `wait`, if it is in the same block.
static RingReleaseOp findOwnRelease(RingWaitOp wait) {
  for (Operation *op = wait->getNextNode(); op; op = op->getNextNode())
    if (llvm::any_of(wait.getRing().getUsers(),
                     [&](Operation *step) { return op->isAncestor(step); }))
      return dyn_cast<RingReleaseOp>(op);
  return {};
}

void SplitRing::lowerConsumer() {
  // If one stage is held at a time, one cursor serves both steps.
  SmallVector<RingReleaseOp> own = llvm::map_to_vector(waits, findOwnRelease);
  bool holdsOne = own == releases;
  RingCursor cursor =
      startCursor(consumer, ring.getStages(), name, /*firstPhase=*/0);
  for (auto [wait, end] : llvm::zip_equal(waits, own)) {
    KernelBuilder b(wait);
    Value stage = cursor.wait(b, full);
    wait.replaceAllUsesWith(stage);
    if (holdsOne) {
      b.setInsertionPoint(end);
      release(b, stage);
    }
    cursor.advance(b, stage);
    wait.erase();
  }
  if (!holdsOne) {
    RingCursor oldest =
        startCursor(consumer, ring.getStages(), name + "_oldest", std::nullopt);
    for (RingReleaseOp end : releases) {
      KernelBuilder b(end);
      Value stage = b.named(oldest.getStage(b), "oldest");
      release(b, stage);
      oldest.advance(b, stage);
    }
  }
  for (RingReleaseOp end : releases)
    end.erase();
}

void SplitRing::lower() {
  auto kernel = ring->getParentOfType<KernelOp>();
  threadsPerArrival = chooseThreadsPerArrival();
  full = allocateMBarriers(kernel, ring.getStages(), /*arrivals=*/1,
                           name + "_full");
  int64_t arrivals = kernel.getThreadCount() / threadsPerArrival;
  empty = allocateMBarriers(kernel, ring.getStages(),
                            isMulticast ? clusterSize * arrivals : arrivals,
                            name + "_empty");
  if (isMulticast && kernel.getBody()->getOps<ClusterSyncOp>().empty()) {
    KernelBuilder b(*kernel.getBody()->getOps<PartitionOp>().begin());
    ClusterSyncOp::create(b);
  }
  lowerProducer();
  lowerConsumer();
  ring.erase();
}

namespace {

struct LowerSplitRingsPass
    : tile::impl::LowerSplitRingsBase<LowerSplitRingsPass> {
  void runOnOperation() override {
    if (!TargetAttr::lookup(getOperation()).hasFeature(feature::specialize))
      return;
    for (RingOp op : collect<RingOp>(getOperation())) {
      if (llvm::none_of(op->getUsers(), isInProducer))
        continue;
      SplitRing ring(op);
      if (failed(ring.findSteps()))
        return signalPassFailure();
      ring.lower();
    }
  }
};

} // namespace
