//===- Branches.cpp - Repeat an op's conditions in another loop -----------===//

#include "Distribute/Branches.h"
#include "Tile/Utils/Recompute.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::canRepeatBranches(Operation *op, ParallelOp loop,
                             function_ref<bool(Value)> isRepeatable) {
  for (; op->getParentOp() != loop; op = op->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    if (!branch || !isRepeatable(branch.getCondition()))
      return false;
  }
  return true;
}

void tile::repeatBranches(KernelBuilder &b, Operation *op, ParallelOp loop,
                          IRMapping &mapping) {
  auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
  if (!branch)
    return;
  repeatBranches(b, branch, loop, mapping);
  Value condition = recompute(b, branch.getCondition(), loop, mapping);
  if (op->getBlock() != branch.thenBlock())
    condition = b.negate(condition);
  b.setInsertionPointToStart(
      scf::IfOp::create(b, condition, false).thenBlock());
}
