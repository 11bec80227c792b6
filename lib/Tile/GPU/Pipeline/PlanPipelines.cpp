//===- PlanPipelines.cpp - Give each pipelined loop its rings -------------===//
//
// Before:                       After, for three stages:
//   tile.pipelined %k             %a = tile.alloc : 3 x ...
//     %a = tile.alloc             %ring = ring %a
//     copy trip k to a            for k
//     use a                         %free = ring_acquire %ring
//                                   copy trip k to a[free]
//                                   ring_commit %ring
//                                   %stage = ring_wait %ring
//                                   use a[stage]
//                                   ring_release %ring
//
// All loops of element copies share one ring, which a trip holds from its start
// to its end. Bulk copies get a ring for each set of tiles with the same first
// and last user, and a trip holds it only from the one to the other.
//
// The plan says what may run ahead and how far. It does not say by which
// threads, or how the two sides wait for each other: a lowering of the ring
// does. The producer gets its own copy of all that it computes from the trip,
// so that a lowering can move it as it is.
//
// Runs after live ranges are split, which puts a tile that lives for one trip
// inside its loop, and after every pass that adds a shared tile, so that it
// knows how much room is left for stages.
//
//===----------------------------------------------------------------------===//

#include "Memory/Lifetimes.h"
#include "NVIDIA/Machine.h"
#include "Pipeline/Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PLANPIPELINES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// What a kernel with bulk copies leaves free, for its memory barriers and for
/// aligning its tiles.
constexpr int64_t bulkReserveBytes = 1024;

static bool isBulk(const Producer &producer) {
  return isa<BulkCopyOp>(producer.copy);
}

/// As many of the stages that the author asked for as shared memory can hold.
/// One stage would overlap nothing, so it becomes two, unless that would leave
/// an SM with one block instead of several.
static int64_t chooseStages(PipelinedOp loop, ArrayRef<Producer> producers) {
  Lifetimes lifetimes(loop->getParentOfType<KernelOp>());
  auto getPadded = [](AllocOp tile) {
    return static_cast<int64_t>(llvm::alignTo(getTileBytes(tile), lineBytes));
  };
  int64_t limit = getArchitecture(TargetAttr::lookup(loop)).getSharedLimit();
  int64_t room =
      limit - (llvm::any_of(producers, isBulk) ? bulkReserveBytes : 0);
  for (AllocOp tile : lifetimes.getTiles())
    if (lifetimes.getLife(tile).overlaps(lifetimes.getSpan(loop)))
      room -= getPadded(tile);
  int64_t stageBytes = 0;
  for (const Producer &producer : producers)
    stageBytes += getPadded(producer.tile);
  if (loop.getStages() == 1) {
    int64_t secondBlock =
        room > limit / 2 ? (limit + Architecture::reservedSharedBytes) / 2 : 0;
    if (stageBytes <= room - secondBlock)
      return 2;
    reportMissed(loop.getLoc(), "pipeline",
                 "this loop copies nothing ahead: it has one stage, and a "
                 "second would take too much shared memory");
    return 1;
  }
  int64_t stages = std::clamp<int64_t>(
      1 + room / std::max<int64_t>(stageBytes, 1), 1, loop.getStages());
  if (stages != loop.getStages())
    reportMissed(loop.getLoc(), "pipeline",
                 "shared memory holds only " + Twine(stages) +
                     " of this loop's " + Twine(loop.getStages()) + " stages");
  return stages;
}

/// Makes `op`, which uses `tile`, use one stage of `buffers` instead.
static void useStage(Operation *op, Value tile, Value buffers, Value stage) {
  KernelBuilder b(op);
  if (auto access = dyn_cast<AccessOpInterface>(op);
      access && access.getBuffer() == tile) {
    SmallVector<Value> indices{stage};
    llvm::append_range(indices, access.getIndices());
    access.getBufferMutable().set(buffers);
    access.getIndicesMutable().assign(indices);
    return;
  }
  if (auto copy = dyn_cast<CopyElementOp>(op); copy && copy.getDest() == tile) {
    SmallVector<Value> indices{stage};
    llvm::append_range(indices, copy.getDestIndices());
    copy.getDestMutable().set(buffers);
    copy.getDestIndicesMutable().assign(indices);
    return;
  }
  auto type = cast<MemRefType>(tile.getType());
  SmallVector<Value> origin(type.getRank(), b.i32(0));
  SmallVector<int64_t> dims =
      llvm::to_vector<6>(llvm::seq<int64_t>(type.getRank()));
  auto slice = dyn_cast<SliceOp>(op);
  if (slice) {
    origin = slice.getOrigin();
    dims.assign(slice.getDims().begin(), slice.getDims().end());
  }
  origin.insert(origin.begin(), stage);
  for (int64_t &dim : dims)
    ++dim;
  Value part =
      SliceOp::create(b,
                      slice ? slice.getType()
                            : SliceType::get(b.getContext(), type.getShape(),
                                             type.getElementType()),
                      buffers, origin, dims,
                      slice ? ValueRange(slice.getSizes()) : ValueRange());
  if (!slice) {
    op->replaceUsesOfWith(tile, part);
    return;
  }
  slice.replaceAllUsesWith(part);
  slice.erase();
}

/// Moves a producer's copy to the insertion point, under its conditions.
static void moveProducer(KernelBuilder &b, Producer &producer,
                         PipelinedOp loop) {
  OpBuilder::InsertionGuard guard(b);
  IRMapping mapping;
  Value tile = producer.tile;
  mapping.map(tile, tile);
  for (auto [condition, holds] : producer.conditions) {
    Value early = recompute(b, condition, loop, mapping);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, holds ? early : b.negate(early), false)
            .thenBlock());
  }
  SetVector<Value> needed(llvm::from_range, producer.copy->getOperands());
  getUsedValuesDefinedAbove(producer.copy->getRegions(), needed);
  for (Value value : needed)
    recompute(b, value, loop, mapping);
  std::exchange(producer.copy, b.clone(*producer.copy, mapping))->erase();
}

namespace {

/// The producers of one ring, and the part of a trip that holds a stage.
struct RingPlan {
  SmallVector<Producer> producers;
  /// Ops of the loop's body. Null stands for the start or the end of the trip.
  Operation *first = nullptr;
  Operation *last = nullptr;
};

} // namespace

/// The first op of a trip that a bulk copy must be complete for, and the last
/// that uses its tile. The first may be a write to a tensor that a caller can
/// pass in place of the source.
static std::pair<Operation *, Operation *> findUsers(const Producer &producer,
                                                     PipelinedOp loop) {
  SmallVector<Access> own = getAccesses(producer.copy);
  Operation *first = nullptr;
  Operation *last = nullptr;
  for (const Access &access : getAccesses(loop)) {
    if (access.op == producer.copy || !mayConflict(own, ArrayRef(access)))
      continue;
    Operation *user = loop.getBody()->findAncestorOpInBlock(*access.op);
    if (!first)
      first = user;
    if (access.storage == producer.tile->getResult(0))
      last = user;
  }
  return {first, last};
}

/// In the order in which a trip needs them.
static SmallVector<RingPlan, 2> groupIntoRings(ArrayRef<Producer> producers,
                                               PipelinedOp loop) {
  SmallVector<RingPlan, 2> rings;
  for (const Producer &producer : producers) {
    RingPlan own;
    if (isBulk(producer))
      std::tie(own.first, own.last) = findUsers(producer, loop);
    RingPlan *ring = llvm::find_if(rings, [&](const RingPlan &other) {
      return other.first == own.first && other.last == own.last;
    });
    (ring == rings.end() ? rings.emplace_back(own) : *ring)
        .producers.push_back(producer);
  }
  llvm::sort(rings, [](const RingPlan &lhs, const RingPlan &rhs) {
    if (!lhs.first || !rhs.first)
      return !lhs.first && rhs.first;
    return lhs.first == rhs.first ? lhs.last->isBeforeInBlock(rhs.last)
                                  : lhs.first->isBeforeInBlock(rhs.first);
  });
  return rings;
}

/// Gives `tile`, wherever the consumer uses it, the stage that `wait` gives.
static void useStages(AllocOp tile, Value buffers, RingAcquireOp acquire,
                      RingCommitOp commit, RingWaitOp wait) {
  Block *trip = wait->getBlock();
  for (Operation *user :
       SetVector<Operation *>(llvm::from_range, tile->getUsers())) {
    if (isa<SliceOp>(user) && user->use_empty()) {
      user->erase();
      continue;
    }
    Operation *statement = trip->findAncestorOpInBlock(*user);
    bool isProducer = statement->isBeforeInBlock(commit);
    // Only a slice can come before the first access.
    if (!isProducer && statement->isBeforeInBlock(wait))
      user->moveAfter(wait);
    useStage(user, tile, buffers,
             isProducer ? acquire.getStage() : wait.getStage());
  }
  tile.erase();
}

/// Builds one ring, whose producer follows `previous`, or else starts the trip.
static RingCommitOp buildRing(PipelinedOp loop, RingPlan &plan, int64_t stages,
                              RingCommitOp previous) {
  KernelBuilder b(loop);
  SmallVector<Value> buffers;
  for (Producer &producer : plan.producers) {
    SmallVector<int64_t> shape{stages};
    llvm::append_range(shape, producer.tile.getType().getShape());
    buffers.push_back(b.clone(*producer.tile)->getResult(0));
    buffers.back().setType(producer.tile.getType().clone(shape));
  }
  Value ring = RingOp::create(b, b.getType<RingType>(), buffers);

  if (previous)
    b.setInsertionPointAfter(previous);
  else
    b.setInsertionPointToStart(loop.getBody());
  auto acquire = RingAcquireOp::create(b, ring);
  b.named(acquire, "free_stage");
  auto commit = RingCommitOp::create(b, ring);
  b.setInsertionPoint(commit);
  for (Producer &producer : plan.producers)
    moveProducer(b, producer, loop);
  if (plan.first)
    b.setInsertionPoint(plan.first);
  else
    b.setInsertionPointAfter(commit);
  auto wait = RingWaitOp::create(b, ring);
  b.named(wait, "stage");
  if (plan.last)
    b.setInsertionPointAfter(plan.last);
  else
    b.setInsertionPointToEnd(loop.getBody());
  RingReleaseOp::create(b, ring);

  for (auto [producer, staged] : llvm::zip_equal(plan.producers, buffers))
    useStages(producer.tile, staged, acquire, commit, wait);
  return commit;
}

namespace {

struct PlanPipelinesPass : tile::impl::PlanPipelinesBase<PlanPipelinesPass> {
  void runOnOperation() override {
    for (PipelinedOp loop : collect<PipelinedOp>(getOperation())) {
      SmallVector<Producer> producers;
      if (loop.getStages() > 0 && loop->getParentOfType<KernelOp>())
        producers = findProducers(loop);
      if (int64_t stages =
              producers.empty() ? 1 : chooseStages(loop, producers);
          stages > 1) {
        reportChoice(loop.getLoc(), "pipeline",
                     "this loop copies its tiles " + Twine(stages - 1) +
                         (stages == 2 ? " trip ahead" : " trips ahead"));
        RingCommitOp previous;
        for (RingPlan &plan : groupIntoRings(producers, loop))
          previous = buildRing(loop, plan, stages, previous);
      }
      serialize(loop);
    }
  }
};

} // namespace
