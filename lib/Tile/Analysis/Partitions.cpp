//===- Partitions.cpp - The threads that run a block together -------------===//

#include "Tile/Analysis/Partitions.h"
#include "Tile/IR/Walk.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

Partition Partition::of(PartitionOp op) {
  // A producer has none of the author's threads.
  int64_t threads = op->getParentOfType<KernelOp>().getThreadCount();
  int64_t first = std::min(op.getFirst() * warpSize, threads);
  int64_t end = std::min(op.getEnd() * warpSize, threads);
  return {first, end - first};
}

Partition Partition::around(Operation *op) {
  if (auto partition = op->getParentOfType<PartitionOp>())
    return of(partition);
  return {0, op->getParentOfType<KernelOp>().getThreadCount()};
}

bool Partitions::diverges(Operation *op) const {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return uniformity.isVarying(loop.getConditionOp().getCondition());
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return llvm::any_of(
        op->getOperands().take_front(loop.getNumControlOperands()),
        [&](Value bound) { return uniformity.isVarying(bound); });
  return op->getNumRegions() != 0 && !isa<ParallelOp, PartitionOp>(op) &&
         uniformity.isPerThread(op);
}

std::optional<Partition> Partitions::find(Block *block) const {
  Operation *owner = block->getParentOp();
  if (owner == kernel)
    return Partition{0, cast<KernelOp>(owner).getThreadCount()};
  if (isa<ParallelOp>(owner) || diverges(owner))
    return std::nullopt;
  std::optional<Partition> outer = find(owner->getBlock());
  auto inner = dyn_cast<PartitionOp>(owner);
  return outer && inner ? Partition::of(inner) : outer;
}

LogicalResult Partitions::requireForCollectives() const {
  return failure(contains(kernel, [&](Operation *op) {
    if (!op->hasTrait<Collective>() || find(op->getBlock()))
      return false;
    op->emitOpError(
        "needs --tile-gpu-join-loops and --tile-gpu-converge first");
    return true;
  }));
}
