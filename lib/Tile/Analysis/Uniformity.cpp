//===- Uniformity.cpp - What differs between threads ----------------------===//

#include "Tile/Analysis/Uniformity.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

Uniformity::Uniformity(KernelOp kernel) {
  auto countFacts = [&] {
    return varying.size() + divergent.size() + steered.size();
  };
  // A store late in a loop can make an earlier load vary.
  size_t known = 0;
  do {
    known = countFacts();
    kernel.getBody()->walk<WalkOrder::PreOrder>(
        [&](Operation *op) { visit(op); });
  } while (known != countFacts());
}

bool Uniformity::isPerThread(Operation *op) const {
  if (isArithOp(op))
    return llvm::any_of(op->getOperands(),
                        [&](Value value) { return isVarying(value); });
  if (mayTouchAnything(op))
    return true;
  // It has all of the author's threads.
  if (isConsumerRole(op))
    return false;
  // What a barrier combines from all its threads, they all see alike.
  if (auto sync = dyn_cast<SynchronizationOpInterface>(op);
      sync && sync.getSynchronization().isRendezvous &&
      sync.getSynchronization().ordersMemory && !op->hasTrait<PerThread>())
    return false;
  // An iteration does its atomics and prints once, whichever thread runs it.
  bool isOnce =
      isa<CombineOpInterface, PrintOp>(op) && op->getParentOfType<ParallelOp>();
  auto varies = [&](Value value) {
    return isVarying(value) || isVarying(getStorage(value));
  };
  return (op->hasTrait<PerThread>() && !isOnce) ||
         llvm::any_of(op->getOperands(), varies);
}

bool Uniformity::containsPerThread(Operation *op) const {
  return contains(op, [&](Operation *inner) { return isPerThread(inner); });
}

Block *Uniformity::findDivergence(Operation *op, Block *from) const {
  for (; op->getBlock() != from && isDivergent(op->getBlock());
       op = op->getParentOp())
    if (steered.contains(op->getBlock()))
      return op->getBlock();
  return nullptr;
}

void Uniformity::visit(Operation *op) {
  bool perThread = isPerThread(op);
  bool inDivergence = isDivergent(op->getBlock());

  // What a region yields, and whether it goes on, reach the op around it.
  Operation *affected =
      op->hasTrait<OpTrait::IsTerminator>() ? op->getParentOp() : op;
  if (perThread) {
    varying.insert_range(affected->getResults());
    bool steers = affected == op || isa<scf::ConditionOp>(op);
    for (Region &region : affected->getRegions())
      for (Block &block : region) {
        if (steers) {
          divergent.insert(&block);
          steered.insert(&block);
        }
        bool keepsCounter = !steers && isa<scf::ForOp>(affected);
        varying.insert_range(block.getArguments().drop_front(keepsCounter));
      }
  }
  if (op->getNumRegions() != 0) {
    if (inDivergence)
      for (Region &region : op->getRegions())
        for (Block &block : region)
          divergent.insert(&block);
    return;
  }

  for (const Access &access : getAccesses(op)) {
    if (!access.writes || getScope(access.storage) != Scope::Local)
      continue;
    // A thread's own tile sees only the iterations that the thread runs.
    auto parallel = op->getParentOfType<ParallelOp>();
    bool isSpread = parallel && isDefinedOutside(access.storage, parallel);
    bool isPrivate =
        access.storage.getDefiningOp() &&
        access.storage.getDefiningOp()->getParentOfType<ParallelOp>();
    if (perThread || isSpread ||
        (!isPrivate &&
         findDivergence(op, Value(access.storage).getParentBlock())))
      varying.insert(access.storage);
  }
}

static std::optional<int64_t> getPickedThread(Value condition,
                                              KernelOp kernel) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
    std::optional<int64_t> left = getPickedThread(both.getLhs(), kernel);
    return left ? left : getPickedThread(both.getRhs(), kernel);
  }
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  auto id = test ? test.getLhs().getDefiningOp<ThreadIdOp>() : nullptr;
  ArrayRef<int32_t> threads = kernel.getThreads();
  if (!id || test.getPredicate() != arith::CmpIPredicate::eq ||
      id.getDim() >= threads.size() ||
      threads[id.getDim()] != kernel.getThreadCount())
    return std::nullopt;
  return getConstantIntValue(test.getRhs());
}

std::optional<int64_t> tile::getOnlyThread(Operation *op) {
  auto kernel = op->getParentOfType<KernelOp>();
  for (; op != kernel; op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
        branch && op->getBlock() == branch.thenBlock())
      if (auto thread = getPickedThread(branch.getCondition(), kernel))
        return thread;
  return std::nullopt;
}
