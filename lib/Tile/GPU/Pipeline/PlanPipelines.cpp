//===- PlanPipelines.cpp - Give each pipelined loop a ring ----------------===//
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

/// As many of the stages that the author asked for as shared memory can hold.
/// One stage would overlap nothing, so it becomes two, unless that would leave
/// an SM with one block instead of several.
static int64_t chooseStages(PipelinedOp loop, ArrayRef<Producer> producers) {
  Lifetimes lifetimes(loop->getParentOfType<KernelOp>());
  auto getPadded = [](AllocOp tile) {
    return static_cast<int64_t>(llvm::alignTo(getTileBytes(tile), lineBytes));
  };
  int64_t limit = getArchitecture(TargetAttr::lookup(loop)).getSharedLimit();
  int64_t room = limit;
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
  auto moved = cast<ParallelOp>(b.clone(*producer.copy, mapping));
  std::exchange(producer.copy, moved).erase();
}

static void plan(PipelinedOp loop, MutableArrayRef<Producer> producers,
                 int64_t stages) {
  KernelBuilder b(loop);
  SmallVector<Value> buffers;
  for (Producer &producer : producers) {
    SmallVector<int64_t> shape{stages};
    llvm::append_range(shape, producer.tile.getType().getShape());
    buffers.push_back(b.clone(*producer.tile)->getResult(0));
    buffers.back().setType(producer.tile.getType().clone(shape));
  }
  Value ring = RingOp::create(b, b.getType<RingType>(), buffers);

  b.setInsertionPointToStart(loop.getBody());
  Value freeStage = b.named(RingAcquireOp::create(b, ring), "free_stage");
  for (Producer &producer : producers)
    moveProducer(b, producer, loop);
  RingCommitOp::create(b, ring);
  Value stage = b.named(RingWaitOp::create(b, ring), "stage");
  b.setInsertionPointToEnd(loop.getBody());
  RingReleaseOp::create(b, ring);

  for (auto [producer, staged] : llvm::zip_equal(producers, buffers)) {
    for (Operation *user :
         SetVector<Operation *>(llvm::from_range, producer.tile->getUsers()))
      useStage(user, producer.tile, staged,
               producer.copy->isAncestor(user) ? freeStage : stage);
    producer.tile.erase();
  }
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
        plan(loop, producers, stages);
      }
      serialize(loop);
    }
  }
};

} // namespace
