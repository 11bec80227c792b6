//===- RingLoop.cpp - A loop that both fills and empties a ring -----------===//

#include "Pipeline/RingLoop.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Walk.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Operation *> RingLoop::getProducer() {
  return llvm::to_vector(llvm::make_pointer_range(llvm::make_range(
      std::next(acquire->getIterator()), commit->getIterator())));
}

/// Whether the producer takes nothing from its trip but the counter, and gives
/// it no value.
static bool isSelfContained(RingLoop &plan) {
  SmallVector<Operation *> ops = plan.getProducer();
  ops.push_back(plan.acquire);
  DenseSet<Operation *> own(ops.begin(), ops.end());
  auto isOwn = [&](Operation *op) {
    return own.contains(plan.loop.getBody()->findAncestorOpInBlock(*op));
  };
  auto isAvailable = [&](Value value) {
    Operation *home = value.getDefiningOp()
                          ? value.getDefiningOp()
                          : value.getParentBlock()->getParentOp();
    return isDefinedOutside(value, plan.loop) ||
           value == plan.loop.getInductionVar() || isOwn(home);
  };
  return llvm::all_of(ops, [&](Operation *op) {
    return llvm::all_of(op->getUsers(), isOwn) &&
           !contains(op, [&](Operation *inner) {
             return !llvm::all_of(inner->getOperands(), isAvailable) ||
                    isa<RingOp>(inner) ||
                    (inner != plan.acquire &&
                     llvm::any_of(inner->getOperandTypes(),
                                  llvm::IsaPred<RingType>));
           });
  });
}

static FailureOr<RingLoop> check(RingLoop plan) {
  RingOp ring = plan.ring;
  Type counter = plan.loop.getInductionVar().getType();
  if (!isOneInteger(plan.loop.getStep()) || plan.loop.getUnsignedCmp() ||
      !(counter.isInteger(32) || counter.isInteger(64)))
    return ring.emitOpError(
        "expects a loop with a signed i32 or i64 counter and a step of one");
  if (!isSelfContained(plan))
    return ring.emitOpError("expects a producer that shares only the counter "
                            "with the rest of its trip");
  return plan;
}

FailureOr<RingLoop> RingLoop::find(RingOp ring) {
  RingLoop plan{ring, {}, {}, {}, {}, {}};
  SmallVector<Operation *> steps(ring->getUsers());
  if (steps.size() == 4 && llvm::all_of(steps, [&](Operation *step) {
        return step->getBlock() == steps[0]->getBlock();
      })) {
    llvm::sort(steps, [](Operation *lhs, Operation *rhs) {
      return lhs->isBeforeInBlock(rhs);
    });
    plan = {ring,
            dyn_cast<scf::ForOp>(steps[0]->getParentOp()),
            dyn_cast<RingAcquireOp>(steps[0]),
            dyn_cast<RingCommitOp>(steps[1]),
            dyn_cast<RingWaitOp>(steps[2]),
            dyn_cast<RingReleaseOp>(steps[3])};
  }
  if (!plan.loop || !plan.acquire || !plan.commit || !plan.wait ||
      !plan.release || plan.loop->getBlock() != ring->getBlock())
    return ring.emitOpError("expects one loop beside it, whose trips each "
                            "acquire, commit, wait and release");
  return check(plan);
}

FailureOr<RingLoop> RingLoop::findProducer(RingOp ring) {
  RingLoop plan{ring, {}, {}, {}, {}, {}};
  for (Operation *step : ring->getUsers())
    if (auto acquire = dyn_cast<RingAcquireOp>(step))
      plan.acquire = acquire;
    else if (auto commit = dyn_cast<RingCommitOp>(step))
      plan.commit = commit;
  if (plan.acquire && plan.commit &&
      llvm::count_if(ring->getUsers(),
                     llvm::IsaPred<RingAcquireOp, RingCommitOp>) == 2 &&
      plan.acquire->getBlock() == plan.commit->getBlock() &&
      plan.acquire->isBeforeInBlock(plan.commit))
    plan.loop = dyn_cast<scf::ForOp>(plan.acquire->getParentOp());
  if (!plan.loop || plan.loop->getBlock() != ring->getBlock())
    return ring.emitOpError(
        "expects one loop beside it, whose trips each acquire and commit");
  return check(plan);
}

Value RingLoop::buildStage(KernelBuilder &b, Value trip) {
  return b.resize(
      b.rem(b.sub(trip, loop.getLowerBound()), b.number(ring.getStages())),
      b.getI32Type());
}

SmallVector<Operation *> RingLoop::cloneProducer(KernelBuilder &b, Value trip,
                                                 Value stage) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), trip);
  mapping.map(acquire.getStage(), stage);
  return llvm::map_to_vector(
      getProducer(), [&](Operation *op) { return b.clone(*op, mapping); });
}

void RingLoop::erase() {
  SmallVector<Operation *> producer = getProducer();
  for (Operation *op : llvm::reverse(producer))
    op->erase();
  for (Operation *step : llvm::to_vector(ring->getUsers()))
    step->erase();
  ring.erase();
}
