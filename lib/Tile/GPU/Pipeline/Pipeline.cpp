//===- Pipeline.cpp - Copy the tiles of later trips ahead of time ---------===//
//
// Before:                       After, for three stages:
//   tile.pipelined %k             for s in [0, 2): copy trip s to a[s]; commit
//     copy trip k to a            for k
//     use a                         wait until one group is in flight; barrier
//                                   copy trip k + 2 to a[(k + 2) % 3]; commit
//                                   use a[k % 3]
//
// A copy past the last trip is skipped, but its group is still committed, so
// one count of groups is right for any number of trips. The barrier both shows
// every thread's part of trip k and frees the buffer of trip k - 1.
//
//===----------------------------------------------------------------------===//

#include "Memory/Lifetimes.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PIPELINE
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// A copy that fills a tile which lives for one trip.
struct Producer {
  ParallelOp copy;
  AllocOp tile;
  /// The branches between the loop and the copy, outermost first.
  SmallVector<std::pair<Value, bool>> conditions;
  /// One tile for each stage.
  Value buffers;
};

} // namespace

static bool isTensorElement(Value value) {
  if (auto branch = value.getDefiningOp<scf::IfOp>())
    return branch.getNumResults() == 1 &&
           isTensorElement(branch.thenYield().getOperand(0));
  auto load = value.getDefiningOp<LoadOp>();
  return load && getScope(load.getBuffer()) == Scope::Global;
}

/// The shared tile that `copy` fills straight from tensors, if that is all that
/// it does.
static AllocOp getFilledTile(ParallelOp copy) {
  Value tile;
  bool isCopy = false;
  bool doesMore = contains(copy, [&](Operation *op) {
    auto store = dyn_cast<StoreOp>(op);
    if (!store)
      return op->getNumRegions() == 0 &&
             !op->hasTrait<OpTrait::IsTerminator>() &&
             !wouldOpBeTriviallyDead(op);
    isCopy |= isTensorElement(store.getValue());
    tile = store.getBuffer();
    return false;
  });
  SmallVector<Access> accesses = getAccesses(copy);
  doesMore |= llvm::any_of(accesses, [&](const Access &access) {
    return access.writes && access.region != tile;
  });
  return isCopy && !doesMore && getScope(tile) == Scope::Shared
             ? tile.getDefiningOp<AllocOp>()
             : AllocOp();
}

/// Whether an iteration of `copy` may write one element twice. Asynchronous
/// writes land in no order.
static bool mayRewrite(ParallelOp copy) {
  SmallVector<Access> writes = getAccesses(copy);
  llvm::erase_if(writes, [](const Access &access) { return !access.writes; });
  IndexAnalysis analysis;
  for (const Access &write : writes) {
    for (Operation *outer = write.op->getParentOp(); outer != copy;
         outer = outer->getParentOp())
      if (!isa<scf::IfOp>(outer) &&
          !staysInIteration(analysis, write, write, outer))
        return true;
    for (const Access &other :
         ArrayRef(writes).take_front(&write - writes.begin()))
      if (!insideMutuallyExclusiveRegions(write.op, other.op) &&
          !areDisjoint(analysis, write, other, [&](Value atom) {
            return isDefinedOutside(atom, copy) ||
                   llvm::is_contained(copy.getCoordinates(), atom);
          }))
        return true;
  }
  return false;
}

/// Why `producer` cannot run ahead of its trip, or an empty string.
static std::string findObstacle(Producer &producer, PipelinedOp loop,
                                const Uniformity &uniformity) {
  Value tile = producer.tile;
  ParallelOp copy = producer.copy;
  if (isDefinedOutside(tile, loop) ||
      llvm::any_of(tile.getUsers(), llvm::IsaPred<ViewOp>))
    return "it is needed beyond one trip, or this copy fills only part of it";
  if (mayRewrite(copy))
    return "it may write an element twice";
  if (signalsOthers(loop))
    return "the loop waits for other threads, which may write its source";
  SmallVector<Access> accesses = getAccesses(loop);
  if (!copy->isAncestor(llvm::find_if(accesses, [&](const Access &access) {
                          return access.storage == tile;
                        })->op))
    return "the trip uses it before this copy";

  SetVector<Value> needed(llvm::from_range, copy->getOperands());
  getUsedValuesDefinedAbove(copy.getRegion(), needed);
  for (Operation *inner = copy; inner->getParentOp() != loop;
       inner = inner->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(inner->getParentOp());
    if (!branch || uniformity.isVarying(branch.getCondition()))
      return "the copy is in an inner loop, or only some threads do it";
    producer.conditions.insert(
        producer.conditions.begin(),
        {branch.getCondition(), inner->getBlock() == branch.thenBlock()});
    needed.insert(branch.getCondition());
  }
  needed.remove(tile);
  SmallVector<Access> reads = getAccesses(copy);
  llvm::erase_if(reads, [](const Access &access) { return access.writes; });
  // A tensor passed in place is read before it is written, so sooner is safe
  // too.
  for (const Access &read : reads)
    if (llvm::any_of(accesses, [&](const Access &other) {
          return other.writes && other.storage == read.storage;
        }))
      return "the loop also writes " + describe(read.storage, "its source");
  if (!llvm::all_of(needed, [&](Value value) {
        return canRepeat(value, loop, loop.getBody()->getArguments());
      }))
    return "its place in the tensor depends on what the loop writes";
  return "";
}

static SmallVector<Producer> findProducers(PipelinedOp loop) {
  Uniformity uniformity(loop->getParentOfType<KernelOp>());
  SmallVector<Producer> producers;
  for (ParallelOp copy : collect<ParallelOp>(loop)) {
    Producer producer{copy, getFilledTile(copy), {}, {}};
    if (!producer.tile || copy->hasAttr(attr::async))
      continue;
    if (std::string obstacle = findObstacle(producer, loop, uniformity);
        obstacle.empty())
      producers.push_back(producer);
    else
      reportMissed(copy.getLoc(), "pipeline",
                   describe(producer.tile, "a tile") +
                       " is not copied ahead: " + obstacle);
  }
  return producers;
}

/// As many of the stages that the author asked for as shared memory can hold.
/// One stage would overlap nothing, so it becomes two, unless that would leave
/// an SM with one block instead of several.
static int64_t chooseStages(PipelinedOp loop, ArrayRef<Producer> producers) {
  Lifetimes lifetimes(loop->getParentOfType<KernelOp>());
  auto getPadded = [](AllocOp tile) {
    return static_cast<int64_t>(llvm::alignTo(getTileBytes(tile), lineBytes));
  };
  int64_t limit = getSharedLimit(TargetAttr::lookup(loop));
  int64_t room = limit;
  for (AllocOp tile : lifetimes.getTiles())
    if (lifetimes.getLife(tile).overlaps(lifetimes.getSpan(loop)))
      room -= getPadded(tile);
  int64_t stageBytes = 0;
  for (const Producer &producer : producers)
    stageBytes += getPadded(producer.tile);
  if (loop.getStages() == 1) {
    int64_t secondBlock =
        room > limit / 2 ? (limit + reservedSharedBytes) / 2 : 0;
    return stageBytes <= room - secondBlock ? 2 : 1;
  }
  int64_t stages = std::clamp<int64_t>(
      1 + room / std::max<int64_t>(stageBytes, 1), 1, loop.getStages());
  if (stages != loop.getStages())
    reportMissed(loop.getLoc(), "pipeline",
                 "shared memory holds only " + Twine(stages) +
                     " of this loop's " + Twine(loop.getStages()) + " stages");
  return stages;
}

/// Makes `op`, if it uses `tile`, use one of `buffers` instead.
static void useStage(Operation *op, Value tile, Value buffers, Value stage) {
  KernelBuilder b(op);
  if (auto access = dyn_cast<AccessOpInterface>(op);
      access && access.getBuffer() == tile) {
    SmallVector<Value> indices{stage};
    llvm::append_range(indices, access.getIndices());
    access.getBufferMutable().set(buffers);
    return access.getIndicesMutable().assign(indices);
  }
  if (!llvm::is_contained(op->getOperands(), tile))
    return;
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
  if (!slice)
    return op->replaceUsesOfWith(tile, part);
  slice.replaceAllUsesWith(part);
  slice.erase();
}

/// Starts the copies of the trip `trip`, as one group.
static void issue(KernelBuilder &b, PipelinedOp loop,
                  ArrayRef<Producer> producers, Value exists,
                  function_ref<std::pair<Value, Value>()> getTripAndStage) {
  b.when(exists, [&] {
    auto [trip, stage] = getTripAndStage();
    for (const Producer &producer : producers) {
      OpBuilder::InsertionGuard guard(b);
      IRMapping mapping;
      mapping.map(loop.getBody()->getArgument(0), trip);
      Value tile = producer.tile->getResult(0);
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
      Operation *copy = b.clone(*producer.copy, mapping);
      copy->setAttr(attr::async, b.getUnitAttr());
      for (StoreOp store : collect<StoreOp>(copy))
        useStage(store, tile, producer.buffers, stage);
    }
  });
  AsyncCommitOp::create(b);
}

static void pipeline(PipelinedOp loop, MutableArrayRef<Producer> producers,
                     int64_t stages) {
  KernelBuilder b(loop);
  for (Producer &producer : producers) {
    SmallVector<int64_t> shape{stages};
    llvm::append_range(shape, producer.tile.getType().getShape());
    producer.buffers = b.clone(*producer.tile)->getResult(0);
    producer.buffers.setType(producer.tile.getType().clone(shape));
  }
  Value first = loop.getLowerBound();
  Value limit = loop.getUpperBound();
  b.loop(b.number(0), b.number(stages - 1), "stage", [&](Value stage) {
     issue(b, loop, producers, b.less(first, b.sub(limit, stage)),
           [&] { return std::pair(b.add(first, stage), stage); });
   })->setAttr(attr::unroll, b.getUnitAttr());

  b.setInsertionPointToStart(loop.getBody());
  Value trip = loop.getBody()->getArgument(0);
  auto getStage = [&](Value of, StringRef name) {
    return b.named(
        b.resize(b.rem(b.sub(of, first), b.number(stages)), b.getI32Type()),
        name);
  };
  AsyncWaitOp::create(b, stages - 2);
  b.barrier();
  issue(b, loop, producers, b.less(trip, b.sub(limit, b.number(stages - 1))),
        [&] {
          Value ahead = b.named(b.add(trip, b.number(stages - 1)), "ahead");
          return std::pair(ahead, getStage(ahead, "free_stage"));
        });
  Value stage = getStage(trip, "stage");
  for (Producer &producer : producers) {
    producer.copy.erase();
    for (Operation *user :
         SetVector<Operation *>(llvm::from_range, producer.tile->getUsers()))
      useStage(user, producer.tile, producer.buffers, stage);
    producer.tile.erase();
  }
}

namespace {

struct PipelinePass : tile::impl::PipelineBase<PipelinePass> {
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
        reportChoice(loop.getLoc(), "barrier",
                     "a barrier in each trip orders the copies of its stage "
                     "before their reads, and the last trip's reads before "
                     "the copies that reuse their stage");
        pipeline(loop, producers, stages);
      }
      serialize(loop);
    }
  }
};

} // namespace
