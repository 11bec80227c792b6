//===- Converge.cpp - Bring all threads to barriers and collectives -------===//
//
// Before:                      After:
//   if (%mine) {                 if (tile_machine.barrier_vote %mine) {
//     tile.store ...               if (%mine) tile.store ...
//     tile.barrier                 tile.barrier
//     tile.parallel ...            tile.parallel ...
//   }                            }
//
// A branch that a fixed range of whole warps takes stays as it is, since those
// warps can wait for each other.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERGE
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A barrier that counts its threads is the author's to get right.
static bool isMeeting(Operation *op) {
  auto barrier = dyn_cast<BarrierOp>(op);
  return barrier ? !barrier.getThreads()
                 : isa<BarrierVoteOp>(op) || op->hasTrait<Collective>();
}

namespace {

class Converger {
public:
  Converger(KernelOp kernel, bool keepsPartitions);

  /// `active` says whether this thread runs `block`. Null means that it does.
  void visit(Block *block, Value active);

private:
  bool staysApart(scf::IfOp branch);
  void mask(Operation *op, Value active);
  void visitRegions(Operation *op, Value active);
  void runAsLeader(ParallelOp loop, Value active);
  void lift(scf::IfOp branch, Value active);
  void lift(scf::WhileOp loop, Value active);

  KernelOp kernel;
  Partitions partitions;
  bool keepsPartitions;
  /// Masking replaces values with ones that the analysis has never seen, so
  /// these are found first: the ops at which threads part, and those that each
  /// thread must run.
  DenseSet<Operation *> parting;
  DenseSet<Operation *> perThread;
};

} // namespace

Converger::Converger(KernelOp kernel, bool keepsPartitions)
    : kernel(kernel), partitions(kernel), keepsPartitions(keepsPartitions) {
  kernel.getBody()->walk([&](Operation *op) {
    if (partitions.diverges(op))
      parting.insert(op);
    if (perThread.contains(op) || partitions.getUniformity().isPerThread(op))
      perThread.insert_range(ArrayRef({op, op->getParentOp()}));
  });
}

static Value buildVote(KernelBuilder &b, Value condition) {
  return BarrierVoteOp::create(b, condition, IntegerAttr(), IntegerAttr());
}

/// Whether the arms of `branch` are partitions that may run side by side.
bool Converger::staysApart(scf::IfOp branch) {
  SmallVector<Access> accesses[2];
  for (Region &arm : branch->getRegions())
    for (Operation &op : arm.getOps()) {
      if (contains(&op, isMeeting) && !partitions.find(&arm.front()))
        return false;
      for (const Access &access : getAccesses(&op))
        if (getScope(access.storage) != Scope::Local)
          accesses[arm.getRegionNumber()].push_back(access);
    }
  // Where the author orders the arms, or layouts count on the partitions, they
  // stay.
  return !mayConflict(accesses[0], accesses[1]) ||
         contains(branch, [&](Operation *op) {
           auto barrier = dyn_cast<BarrierOp>(op);
           return barrier ? barrier.getThreads().has_value()
                          : keepsPartitions && op->hasTrait<Collective>();
         });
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
    bool meets = llvm::any_of(
        arm.getOps(), [](Operation &op) { return contains(&op, isMeeting); });
    auto once =
        scf::IfOp::create(b, meets ? buildVote(b, taken) : taken, false);
    KernelBuilder(once.thenYield()).take(&arm.front());
    if (meets)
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

void Converger::visit(Block *block, Value active) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block))) {
    if (op->hasTrait<OpTrait::IsTerminator>() ||
        (active && op == active.getDefiningOp()))
      continue;
    if (!contains(op, isMeeting)) {
      if (active)
        mask(op, active);
      continue;
    }
    if (isMeeting(op)) {
      auto loop = dyn_cast<ParallelOp>(op);
      auto vote = dyn_cast<BarrierVoteOp>(op);
      if (active && loop && perThread.contains(loop) &&
          !loop->hasAttr(attr::layout))
        runAsLeader(loop, active);
      if (active && vote)
        vote.getConditionMutable().assign(
            KernelBuilder(op).both(active, vote.getCondition()));
      continue;
    }
    auto branch = dyn_cast<scf::IfOp>(op);
    if (parting.contains(op) && !branch)
      lift(cast<scf::WhileOp>(op), active);
    else if (parting.contains(op) && (active || !staysApart(branch)))
      lift(branch, active);
    else
      visitRegions(op, active);
  }
}

/// Leaves only `if` and `while` for threads to part at, with no results.
static LogicalResult prepare(KernelOp kernel) {
  SmallVector<Operation *> demoted;
  Partitions before(kernel);
  kernel.walk<WalkOrder::PreOrder>([&](Operation *root) {
    if (!before.diverges(root) || !contains(root, isMeeting))
      return WalkResult::advance();
    root->walk([&](Operation *op) {
      if (carriesValues(op) && !op->getParentOfType<ParallelOp>() &&
          !wouldOpBeTriviallyDead(op))
        demoted.push_back(op);
    });
    return WalkResult::skip();
  });
  for (Operation *op : demoted)
    if (failed(demoteResults(op)))
      return failure();

  SmallVector<Operation *> ragged;
  Partitions after(kernel);
  kernel.walk([&](Operation *op) {
    if (isa<scf::ForOp, PipelinedOp>(op) && after.diverges(op) &&
        contains(op, isMeeting) && !op->getParentOfType<ParallelOp>())
      ragged.push_back(op);
  });
  for (Operation *op : ragged)
    rewriteAsWhile(isa<PipelinedOp>(op) ? serialize(cast<PipelinedOp>(op))
                                        : cast<scf::ForOp>(op));
  return success();
}

namespace {

struct ConvergePass : tile::impl::ConvergeBase<ConvergePass> {
  using Base::Base;

  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (contains(kernel, llvm::IsaPred<BlockOp>)) {
        kernel.emitOpError("needs --tile-lower-early-exits first");
        return signalPassFailure();
      }
      if (failed(prepare(kernel)))
        return signalPassFailure();
      Converger(kernel, keepPartitions).visit(kernel.getBody(), {});
    }
  }
};

} // namespace
