//===- CheckMBarriers.cpp - Refuse misuse of memory barriers --------------===//
//
// Given:
//   tile.mbarriers %full arrivals [128, 128]
//   tile.mbarrier_wait %full[%two] parity(%zero)
// It reports:
//   error: there is no barrier 2 in full, which has 2
//
// Runs after --tile-inline-calls, and before --tile-split-kernels.
//
//===----------------------------------------------------------------------===//

#include "Tile/Checks/Passes.h"
#include "Tile/IR/MBarriers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKMBARRIERS
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult checkDeclaration(DeclareMBarriersOp declaration) {
  Value tile = declaration.getBarriers();
  for (OpOperand &use : tile.getUses()) {
    Operation *user = use.getOwner();
    auto copy = dyn_cast<TmaCopyOp>(user);
    if (user != declaration &&
        (MBarrier::of(user).tile != tile || (copy && copy.getDest() == tile)))
      return emitError(user->getLoc())
             << describe(tile, "this tile")
             << " holds memory barriers, so threads can only arrive and wait "
                "at it";
  }
  if (contains(declaration->getParentOfType<KernelOp>(),
               llvm::IsaPred<GridBarrierOp>))
    return emitError(declaration.getLoc())
           << "memory barriers are not supported in a kernel that waits for "
              "its whole grid; use two launches";
  return success();
}

static LogicalResult checkUse(Operation *op, MBarrier barrier) {
  std::string name = describe(barrier.tile, "this tile");
  DeclareMBarriersOp declaration = barrier.getDeclaration();
  if (!declaration)
    return emitError(op->getLoc())
           << name << " holds no memory barriers; 'tile.mbarriers' makes them";
  auto count = static_cast<int64_t>(declaration.getArrivals().size());
  if (int64_t index = getConstantIntValue(barrier.index).value_or(0);
      index < 0 || index >= count)
    return emitError(op->getLoc()) << "there is no barrier " << index << " in "
                                   << name << ", which has " << count;
  return success();
}

namespace {

struct CheckMBarriersPass : tile::impl::CheckMBarriersBase<CheckMBarriersPass> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      auto declaration = dyn_cast<DeclareMBarriersOp>(op);
      MBarrier barrier = MBarrier::of(op);
      if ((declaration && failed(checkDeclaration(declaration))) ||
          (barrier && failed(checkUse(op, barrier))))
        signalPassFailure();
    });
    markAllAnalysesPreserved();
  }
};

} // namespace
