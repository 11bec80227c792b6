//===- Convergence.cpp - Bring all threads to barriers and collectives ----===//
//
// Before:                      After:
//   if (%mine) {                 if (tile_machine.barrier_vote %mine) {
//     tile.store ...               if (%mine) tile.store ...
//     tile.barrier                 tile.barrier
//     tile.parallel ...            tile.parallel ...
//   }                            }
//
// "All threads" are those of the partition around the op, or else of the block.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/Analysis/WarpUniformity.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Whether a whole partition must come to an op. A barrier that counts its
/// threads is the author's to get right, and a shuffle has a mask.
class NeedsAllThreads {
public:
  NeedsAllThreads(KernelOp kernel, const Signals &signals);

  bool operator()(Operation *op) const {
    Synchronization sync = getSynchronization(op);
    return op->hasTrait<Collective>() ||
           (sync.isRendezvous && !ofWholeWarps.contains(op) &&
            (sync.peers == Peers::Block ||
             (sync.peers == Peers::Warp && sync.ordersMemory)));
  }

private:
  /// The warp barriers, in handoffs, that all of a warp's lanes reach or none.
  DenseSet<Operation *> ofWholeWarps;
};

class Converger {
public:
  Converger(KernelOp kernel, const NeedsAllThreads &needsAllThreads);

  /// `active` says whether this thread runs `block`. Null means that it does.
  void visit(Block *block, Value active);

private:
  void mask(Operation *op, Value active);
  void visitRegions(Operation *op, Value active);
  void runAsLeader(ParallelOp loop, Value active);
  void lift(scf::IfOp branch, Value active);
  void lift(scf::WhileOp loop, Value active);
  void lift(PartitionOp partition, Value active);

  KernelOp kernel;
  const NeedsAllThreads &needsAllThreads;
  Partitions partitions;
  /// Masking replaces values with ones that the analysis has never seen, so
  /// these are found first: the ops at which threads diverge, and those that
  /// each thread must run.
  DenseSet<Operation *> divergent;
  DenseSet<Operation *> perThread;
};

} // namespace

NeedsAllThreads::NeedsAllThreads(KernelOp kernel, const Signals &signals) {
  if (signals.empty())
    return;
  WarpUniformity uniformity(kernel);
  for (BarrierOp barrier : collect<BarrierOp>(kernel)) {
    if (!barrier.getWarp() || !signals.findHandoff(barrier))
      continue;
    Operation *owner = barrier->getParentOp();
    while (owner != kernel && !uniformity.partsLanes(owner))
      owner = owner->getParentOp();
    if (owner == kernel)
      ofWholeWarps.insert(barrier);
  }
}

Converger::Converger(KernelOp kernel, const NeedsAllThreads &needsAllThreads)
    : kernel(kernel), needsAllThreads(needsAllThreads), partitions(kernel) {
  kernel.getBody()->walk([&](Operation *op) {
    if (partitions.diverges(op))
      divergent.insert(op);
    if (perThread.contains(op) || partitions.getUniformity().isPerThread(op))
      perThread.insert_range(ArrayRef({op, op->getParentOp()}));
  });
}

static Value buildVote(KernelBuilder &b, Value condition) {
  return BarrierVoteOp::create(b, condition, IntegerAttr(), IntegerAttr());
}

void Converger::mask(Operation *op, Value active) {
  KernelBuilder b(op);
  if (auto shuffle = dyn_cast<ShuffleOp>(op))
    return shuffle.getMaskMutable().assign(b.i32(-1));
  // The threads that are only passing through need uniform values too.
  if (isMemoryEffectFree(op) || isa<AllocOp>(op) ||
      (wouldOpBeTriviallyDead(op) && !perThread.contains(op)))
    return;
  bool setsUniformValue =
      llvm::any_of(getAccesses(op), [&](const Access &access) {
        return access.writes && getScope(access.storage) == Scope::Local &&
               isDefinedOutside(access.storage, op) &&
               !partitions.getUniformity().isVarying(access.storage);
      });
  if (setsUniformValue)
    visitRegions(op, active);
  else
    guard(op, active);
}

void Converger::visitRegions(Operation *op, Value active) {
  for (Region &region : op->getRegions())
    for (Block &inner : region)
      visit(&inner, active);
}

/// A loop that reads per-thread values is run by the first active thread.
void Converger::runAsLeader(ParallelOp loop, Value active) {
  KernelBuilder b(loop);
  Value self = buildLinearThreadId(b, kernel);
  Value leader = b.alloc({}, b.getI32Type(), Scope::Shared, "leader");
  b.store(b.i32(kernel.getThreadCount()), leader);
  b.when(active, [&] { b.atomic(Combiner::Min, self, leader); });
  guard(loop, b.equal(self, b.load(leader)));
  serialize(loop);
}

void Converger::lift(scf::IfOp branch, Value active) {
  for (Region &arm : branch->getRegions()) {
    if (arm.empty() || arm.front().without_terminator().empty())
      continue;
    KernelBuilder b(branch);
    Value condition = branch.getCondition();
    Value taken = b.named(b.both(active, arm.getRegionNumber() == 0
                                             ? condition
                                             : b.negate(condition)),
                          "taken");
    bool needsAll = llvm::any_of(arm.getOps(), [&](Operation &op) {
      return contains(&op, needsAllThreads);
    });
    auto once =
        scf::IfOp::create(b, needsAll ? buildVote(b, taken) : taken, false);
    KernelBuilder(once.thenYield()).take(&arm.front());
    if (needsAll)
      visit(once.thenBlock(), taken);
  }
  branch.erase();
}

void Converger::lift(scf::WhileOp loop, Value active) {
  KernelBuilder b(loop);
  Value looping = b.alloc({}, b.getI1Type(), Scope::Local, "looping");
  b.store(active ? active : b.boolean(true), looping);
  auto visitRegion = [&](Block *block) {
    b.setInsertionPointToStart(block);
    Value still = b.load(looping);
    visit(block, still);
    return still;
  };
  visitRegion(loop.getAfterBody());
  Value still = visitRegion(loop.getBeforeBody());
  scf::ConditionOp exit = loop.getConditionOp();
  b.setInsertionPoint(exit);
  still = b.both(still, exit.getCondition());
  b.store(still, looping);
  exit.getConditionMutable().assign(buildVote(b, still));
}

/// The active threads may all be in other partitions, so it votes for itself.
void Converger::lift(PartitionOp partition, Value active) {
  KernelBuilder b(partition.getBody()->getTerminator());
  auto branch = scf::IfOp::create(b, active, /*withElseRegion=*/false);
  Block *body = partition.getBody();
  branch.thenBlock()->getOperations().splice(
      branch.thenBlock()->begin(), body->getOperations(), body->begin(),
      branch->getIterator());
  lift(branch, {});
}

void Converger::visit(Block *block, Value active) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block))) {
    if (op->hasTrait<OpTrait::IsTerminator>() ||
        (active && op == active.getDefiningOp()))
      continue;
    if (!contains(op, needsAllThreads)) {
      if (active)
        mask(op, active);
      continue;
    }
    if (needsAllThreads(op)) {
      auto loop = dyn_cast<ParallelOp>(op);
      auto vote = dyn_cast<BarrierVoteOp>(op);
      if (active && loop && perThread.contains(loop) && !getLayout(loop))
        runAsLeader(loop, active);
      if (active && vote)
        vote.getConditionMutable().assign(
            KernelBuilder(op).both(active, vote.getCondition()));
      continue;
    }
    if (auto partition = dyn_cast<PartitionOp>(op); partition && active)
      lift(partition, active);
    else if (divergent.contains(op) && isa<scf::IfOp>(op))
      lift(cast<scf::IfOp>(op), active);
    else if (divergent.contains(op))
      lift(cast<scf::WhileOp>(op), active);
    else
      visitRegions(op, active);
  }
}

/// Leaves only `if` and `while` for threads to diverge at, with no results.
static void prepare(KernelOp kernel, const NeedsAllThreads &needsAllThreads) {
  SmallVector<Operation *> demoted;
  Partitions before(kernel);
  kernel.walk<WalkOrder::PreOrder>([&](Operation *root) {
    if (!before.diverges(root) || !contains(root, needsAllThreads))
      return WalkResult::advance();
    root->walk([&](Operation *op) {
      if (carriesValues(op) && !op->getParentOfType<ParallelOp>() &&
          !wouldOpBeTriviallyDead(op))
        demoted.push_back(op);
    });
    return WalkResult::skip();
  });
  llvm::for_each(demoted, demoteResults);

  SmallVector<Operation *> ragged;
  Partitions after(kernel);
  kernel.walk([&](Operation *op) {
    if (isa<scf::ForOp, PipelinedOp>(op) && after.diverges(op) &&
        contains(op, needsAllThreads) && !op->getParentOfType<ParallelOp>())
      ragged.push_back(op);
  });
  for (Operation *op : ragged)
    rewriteAsWhile(isa<PipelinedOp>(op) ? serialize(cast<PipelinedOp>(op))
                                        : cast<scf::ForOp>(op));
}

/// Refuses a branch that must gather its partition, while its threads wait for
/// the partition's other threads to do something else.
static LogicalResult checkRoles(KernelOp kernel, Signals &signals,
                                const NeedsAllThreads &needsAllThreads) {
  if (signals.empty())
    return success();
  Partitions partitions(kernel);
  return failure(contains(kernel, [&](Operation *op) {
    if (!needsAllThreads(op))
      return false;
    for (Block *role = op->getBlock();
         !isa<KernelOp, PartitionOp>(role->getParentOp());
         role = role->getParentOp()->getBlock()) {
      Operation *wait = partitions.diverges(role->getParentOp())
                            ? signals.findWaitForNeighbours(role)
                            : nullptr;
      if (!wait)
        continue;
      InFlightDiagnostic error =
          emitError(op->getLoc())
          << "this needs the threads of its role to work together, so the "
             "role must be a range of whole warps that is known at compile "
             "time";
      error.attachNote(wait->getLoc()) << "one role waits for another here";
      return true;
    }
    return false;
  }));
}

LogicalResult tile::converge(KernelOp kernel) {
  Signals signals(kernel);
  NeedsAllThreads needsAllThreads(kernel, signals);
  if (failed(checkRoles(kernel, signals, needsAllThreads)))
    return failure();
  prepare(kernel, needsAllThreads);
  Converger(kernel, needsAllThreads).visit(kernel.getBody(), {});
  return success();
}
