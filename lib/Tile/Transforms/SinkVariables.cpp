//===- SinkVariables.cpp - Give each role its own variables ---------------===//
//
// Before:                     After:
//   %trip = alloc; trip = 0     if (thread < 128)
//   if (thread < 128)             %trip = alloc; trip = 0
//     for ... trip += 1           for ... trip += 1
//   else                        else
//     for ... trip += 2           %trip = alloc; trip = 0
//                                 for ... trip += 2
//
// A variable that only some of the block writes differs between the block's
// threads. Once it belongs to a role, it is seen to be the same in all of that
// role's, so the role needs no votes to stay together where it decides a
// branch.
//
// Runs on kernels whose threads signal each other, before the checks of
// threads.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/ThreadSets.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SINKVARIABLES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The arm of a branch or a partition in `block` that is around `op`, or null.
static Block *findArm(Block *block, Operation *op) {
  if (op->getBlock() == block)
    return nullptr;
  while (op->getParentOp()->getBlock() != block)
    op = op->getParentOp();
  return isa<scf::IfOp, PartitionOp>(op->getParentOp()) ? op->getBlock()
                                                        : nullptr;
}

/// Each thread must use the tile in at most one arm, and otherwise only set it
/// before all of them.
static void sink(AllocOp tile, ThreadSets &sets) {
  Block *home = tile->getBlock();
  SmallVector<Operation *> starts;
  SetVector<Block *> arms;
  for (Operation *user : tile->getUsers()) {
    if (user->getBlock() == home && isa<StoreOp, FillOp>(user))
      starts.push_back(user);
    else if (Block *arm = findArm(home, user))
      arms.insert(arm);
    else
      return;
  }
  ThreadSet seen(sets.get(home).threads.size());
  for (Block *arm : arms) {
    const ThreadSet &threads = sets.get(arm).threads;
    if (threads.anyCommon(seen) || llvm::any_of(starts, [&](Operation *start) {
          return !start->isBeforeInBlock(arm->getParentOp());
        }))
      return;
    seen |= threads;
  }
  llvm::sort(starts, [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  });
  for (Block *arm : arms) {
    auto b = OpBuilder::atBlockBegin(arm);
    IRMapping mapping;
    auto own = cast<AllocOp>(b.clone(*tile, mapping));
    replaceAllUsesInRegionWith(tile, own, *arm->getParent());
    for (Operation *start : starts)
      b.clone(*start, mapping);
    sink(own, sets);
  }
  for (Operation *start : starts)
    start->erase();
  tile.erase();
}

namespace {

struct SinkVariablesPass : tile::impl::SinkVariablesBase<SinkVariablesPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (!signalsOthers(kernel))
        continue;
      ThreadSets sets;
      for (AllocOp tile : collect<AllocOp>(kernel))
        if (getScope(tile.getType()) == Scope::Local &&
            !tile->getParentOfType<ParallelOp>())
          sink(tile, sets);
    }
  }
};

} // namespace
