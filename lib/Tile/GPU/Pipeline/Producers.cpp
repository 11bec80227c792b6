//===- Producers.cpp - The copies that can run ahead ----------------------===//

#include "Pipeline/Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isInPipeline(Operation *op) {
  auto loop = op->getParentOfType<PipelinedOp>();
  return loop && (loop.getStages() > 0 || isInPipeline(loop));
}

AllocOp tile::getOnlyWrittenTile(ParallelOp loop) {
  if (contains(loop, [](Operation *op) {
        return op->getNumRegions() == 0 &&
               !op->hasTrait<OpTrait::IsTerminator>() &&
               !isa<StoreOp, CopyElementOp>(op) && !wouldOpBeTriviallyDead(op);
      }))
    return {};
  Value tile;
  for (const Access &access : getAccesses(loop)) {
    if (!access.writes)
      continue;
    if (tile && tile != access.storage)
      return {};
    tile = access.storage;
  }
  return tile && getScope(tile) == Scope::Shared ? tile.getDefiningOp<AllocOp>()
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
  Operation *copy = producer.copy;
  if (isDefinedOutside(tile, loop) ||
      llvm::any_of(tile.getUsers(), llvm::IsaPred<ViewOp>))
    return "it is needed beyond one trip, or this copy fills only part of it";
  if (llvm::any_of(tile.getUsers(), [](Operation *user) {
        return !isa<AccessOpInterface, CopyElementOp, SliceOp>(user) &&
               !user->hasTrait<Collective>();
      }))
    return "one of its uses cannot take a stage";
  if (isa<ParallelOp>(copy) && mayRewrite(cast<ParallelOp>(copy)))
    return "it may write an element twice";
  if (signalsOthers(loop))
    return "the loop waits for other threads, which may write its source";
  SmallVector<Access> accesses = getAccesses(loop);
  if (!copy->isAncestor(llvm::find_if(accesses, [&](const Access &access) {
                          return access.storage == tile;
                        })->op))
    return "the trip uses it before this copy";
  if (isa<BulkCopyOp>(copy) &&
      llvm::none_of(accesses, [&](const Access &access) {
        return access.storage == tile && access.op != copy;
      }))
    return "nothing uses it";

  SetVector<Value> needed(llvm::from_range, copy->getOperands());
  getUsedValuesDefinedAbove(copy->getRegions(), needed);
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
  // too. A tensor at an address makes no such promise.
  for (const Access &read : reads)
    if (llvm::any_of(accesses, [&](const Access &other) {
          return other.writes && mayOverlapFreely(other.storage, read.storage);
        }))
      return "the loop also writes " + describe(read.storage, "its source");
  SmallVector<Value> known(loop.getBody()->getArguments());
  // A bulk copy may take its tile through a slice.
  if (isa<BulkCopyOp>(copy))
    known.push_back(tile);
  if (!llvm::all_of(needed,
                    [&](Value value) { return canRepeat(value, loop, known); }))
    return "its place in the tensor depends on what the loop writes";
  return "";
}

/// The tile that `op` fills, if it is a copy of a kind that can run ahead.
static AllocOp getCopiedTile(Operation *op) {
  if (auto copy = dyn_cast<BulkCopyOp>(op); copy && copy.isLoad())
    return getStorage(copy.getDest()).getDefiningOp<AllocOp>();
  auto loop = dyn_cast<ParallelOp>(op);
  return loop && contains(loop, llvm::IsaPred<CopyElementOp>)
             ? getOnlyWrittenTile(loop)
             : AllocOp();
}

SmallVector<Producer> tile::findProducers(PipelinedOp loop) {
  Uniformity uniformity(loop->getParentOfType<KernelOp>());
  SmallVector<Producer> producers;
  for (Operation *copy : collect<Operation *>(loop)) {
    Producer producer{copy, getCopiedTile(copy), {}};
    // An inner loop may have taken it already.
    if (!producer.tile ||
        llvm::any_of(producer.tile->getUsers(), llvm::IsaPred<RingOp>))
      continue;
    if (std::string obstacle = findObstacle(producer, loop, uniformity);
        obstacle.empty())
      producers.push_back(producer);
    else
      reportMissed(copy->getLoc(), "pipeline",
                   describe(producer.tile, "a tile") +
                       " is not copied ahead: " + obstacle);
  }
  return producers;
}
