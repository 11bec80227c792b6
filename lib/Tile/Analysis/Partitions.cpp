//===- Partitions.cpp - The threads that run a block together -------------===//

#include "Tile/Analysis/Partitions.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Walk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

bool Partitions::diverges(Operation *op) const {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return uniformity.isVarying(loop.getConditionOp().getCondition());
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return llvm::any_of(
        op->getOperands().take_front(loop.getNumControlOperands()),
        [&](Value bound) { return uniformity.isVarying(bound); });
  return op->getNumRegions() != 0 && !isa<ParallelOp>(op) &&
         uniformity.isPerThread(op);
}

std::optional<Partition> Partitions::narrow(Partition partition,
                                            Value condition, bool holds) const {
  if (!uniformity.isVarying(condition))
    return partition;
  // With no parameter, counter or load behind it, it depends on the thread
  // alone.
  if (!isInvariant(condition, kernel->getParentOp())) {
    Operation *op = condition.getDefiningOp();
    if (holds ? !isa_and_present<arith::AndIOp>(op)
              : !isa_and_present<arith::OrIOp>(op))
      return std::nullopt;
    std::optional<Partition> half = narrow(partition, op->getOperand(0), holds);
    return half ? narrow(*half, op->getOperand(1), holds) : std::nullopt;
  }

  Partition part;
  for (int64_t thread = partition.first;
       thread < partition.first + partition.size; ++thread) {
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
  return isWholeWarps || part == partition ? std::optional(part) : std::nullopt;
}

std::optional<Partition> Partitions::find(Block *block) {
  Operation *owner = block->getParentOp();
  if (owner == kernel)
    return Partition{0, kernel.getThreadCount()};
  if (auto known = partitions.find(block); known != partitions.end())
    return known->second;
  std::optional<Partition> partition;
  if (!isa<ParallelOp>(owner))
    partition = find(owner->getBlock());
  if (partition && diverges(owner)) {
    auto branch = dyn_cast<scf::IfOp>(owner);
    partition = branch ? narrow(*partition, branch.getCondition(),
                                block == branch.thenBlock())
                       : std::nullopt;
  }
  return partitions[block] = partition;
}

Partition Partitions::getAround(Operation *op) {
  std::optional<Partition> partition = find(op->getBlock());
  return partition ? *partition : getAround(op->getParentOp());
}

LogicalResult Partitions::requireForCollectives() {
  return failure(contains(kernel, [&](Operation *op) {
    if (!op->hasTrait<Collective>() || find(op->getBlock()))
      return false;
    op->emitOpError(
        "needs --tile-gpu-join-loops and --tile-gpu-converge first");
    return true;
  }));
}
