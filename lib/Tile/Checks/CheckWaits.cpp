//===- CheckWaits.cpp - Refuse a wait by plain loads ----------------------===//
//
//   while (Flag[0] == 0) {}
//
// Nothing in this loop can end it, so it waits for another thread. But a plain
// load may be done once, and a loop without effects may be dropped. So this
// runs before any canonicalization.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/WaitLoops.h"
#include "Tile/Checks/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKWAITS
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether each trip of `loop` decides as the last one did, unless another
/// thread writes memory meanwhile.
static bool repeatsItself(scf::WhileOp loop, const ExitSlice &slice) {
  if (loop.getNumOperands() != 0 || signalsOthers(loop) ||
      contains(loop, llvm::IsaPred<LeaveOp>))
    return false;
  auto isFromOutside = [&](Value input) {
    auto load = input.getDefiningOp<LoadOp>();
    return WalkResult(success(!load || !loop->isAncestor(load) ||
                              getScope(load.getBuffer()) != Scope::Local));
  };
  return llvm::all_of(getAccesses(loop), [&](const Access &access) {
    return !access.writes || !slice.state.contains(access.storage) ||
           (isa<StoreOp>(access.op) && access.op->getParentOp() == loop &&
            getScope(access.storage) == Scope::Local &&
            walkInputs(access.op->getOperands(), isFromOutside));
  });
}

static LogicalResult checkWaits(KernelOp kernel) {
  for (scf::WhileOp loop : collect<scf::WhileOp>(kernel)) {
    ExitSlice slice(loop);
    if (!repeatsItself(loop, slice))
      continue;
    SmallVector<Access> reads = getAccesses(loop);
    llvm::erase_if(reads, [&](const Access &access) {
      return !slice.ops.contains(access.op) ||
             getScope(access.storage) == Scope::Local;
    });
    bool isLater = false;
    for (const Access &access : getAccesses(kernel)) {
      isLater |= loop->isAncestor(access.op);
      if (!access.writes || llvm::none_of(reads, [&](const Access &read) {
            return read.storage == access.storage &&
                   (isLater || !staysInBlock(kernel, read, access));
          }))
        continue;
      InFlightDiagnostic error =
          emitError(loop.getLoc())
          << "this loop waits for another thread to change "
          << describe(access.storage, "a buffer")
          << ", but a plain read may never see that; use T.atomic_load, and an "
             "atomic for the write";
      error.attachNote(access.op->getLoc()) << "the write is here";
      return error;
    }
  }
  return success();
}

namespace {

struct CheckWaitsPass : tile::impl::CheckWaitsBase<CheckWaitsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(checkWaits(kernel)))
        signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
