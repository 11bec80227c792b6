//===- Teams.cpp - The threads that do a collective op together -----------===//

#include "Distribute/Teams.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Programs.h"

using namespace mlir;
using namespace mlir::tile;

Value Team::buildRank(KernelBuilder &b, KernelOp kernel) const {
  return b.named(b.sub(buildLinearThreadId(b, kernel), b.number(first)),
                 "thread");
}

bool tile::waitsForOthers(Operation *root) {
  return contains(root, [](Operation *op) {
    auto barrier = dyn_cast<BarrierOp>(op);
    auto atomic = dyn_cast<AtomicOp>(op);
    return (barrier && barrier.getThreads()) ||
           (atomic && atomic.getOrder() != MemoryOrder::Relaxed);
  });
}

bool Teams::parts(Operation *op) const {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return uniformity.isVarying(loop.getConditionOp().getCondition());
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return llvm::any_of(
        op->getOperands().take_front(loop.getNumControlOperands()),
        [&](Value bound) { return uniformity.isVarying(bound); });
  return op->getNumRegions() != 0 && !isa<ParallelOp>(op) &&
         uniformity.isPerThread(op);
}

std::optional<Team> Teams::narrow(Team team, Value condition,
                                  bool holds) const {
  if (!uniformity.isVarying(condition))
    return team;
  // With no parameter, counter or load behind it, it depends on the thread
  // alone.
  if (!isInvariant(condition, kernel->getParentOp())) {
    Operation *op = condition.getDefiningOp();
    if (holds ? !isa_and_present<arith::AndIOp>(op)
              : !isa_and_present<arith::OrIOp>(op))
      return std::nullopt;
    std::optional<Team> half = narrow(team, op->getOperand(0), holds);
    return half ? narrow(*half, op->getOperand(1), holds) : std::nullopt;
  }

  Team part;
  for (int64_t thread = team.first; thread < team.first + team.size; ++thread) {
    Evaluator sample;
    sample.setThread(thread);
    std::optional<SymbolicInt> outcome = sample.evaluate(condition);
    if (!outcome || !outcome->isConstant())
      return std::nullopt;
    if ((outcome->offset != 0) != holds)
      continue;
    if (part.size == 0)
      part.first = thread;
    if (thread != part.first + part.size++)
      return std::nullopt;
  }
  bool isWholeWarps =
      part.size != 0 && part.first % warpSize == 0 && part.size % warpSize == 0;
  return isWholeWarps || part == team ? std::optional(part) : std::nullopt;
}

std::optional<Team> Teams::find(Block *block) {
  Operation *owner = block->getParentOp();
  if (owner == kernel)
    return Team{0, kernel.getThreadCount()};
  if (auto known = teams.find(block); known != teams.end())
    return known->second;
  std::optional<Team> team;
  if (!isa<ParallelOp>(owner))
    team = find(owner->getBlock());
  if (team && parts(owner)) {
    auto branch = dyn_cast<scf::IfOp>(owner);
    team = branch ? narrow(*team, branch.getCondition(),
                           block == branch.thenBlock())
                  : std::nullopt;
  }
  return teams[block] = team;
}

Team Teams::getAround(Operation *op) {
  std::optional<Team> team = find(op->getBlock());
  return team ? *team : getAround(op->getParentOp());
}

LogicalResult Teams::requireForCollectives() {
  return failure(contains(kernel, [&](Operation *op) {
    if (!op->hasTrait<Collective>() || find(op->getBlock()))
      return false;
    op->emitOpError(
        "needs --tile-gpu-join-loops and --tile-gpu-converge first");
    return true;
  }));
}
