//===- CheckThreads.cpp - Refuse reliance on unchosen threads -------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKTHREADS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether `op` uses a value that another thread, or a parallel loop's share of
/// iterations, has made.
static bool dependsOnOthers(Operation *op, const Uniformity &uniformity) {
  return !walkInputs(op->getOperands(), [&](Value input) {
    bool isOthers = isa<MemRefType>(input.getType())
                        ? uniformity.isVarying(input)
                        : input.getDefiningOp<ShuffleOp>() != nullptr;
    return isOthers ? WalkResult::interrupt() : WalkResult::advance();
  });
}

/// Whether a block of one thread could leave something else in memory.
static bool dependsOnThreadCount(Operation *op, const Uniformity &uniformity) {
  if (isa<VoteOp>(op))
    return true;
  auto writesForBlock = [](const Access &access) {
    return access.writes && getScope(access.storage) != Scope::Local;
  };
  if (op->getNumRegions() != 0 ||
      llvm::none_of(getAccesses(op), writesForBlock))
    return false;
  if (getOnlyThread(op) == 0)
    return dependsOnOthers(op, uniformity);
  // Each thread adds its own tile.
  if (auto copy = dyn_cast<CopyOp>(op);
      copy && copy.getAtomic() && getScope(copy.getSource()) == Scope::Local &&
      !op->getParentOfType<ParallelOp>())
    return true;
  return uniformity.isPerThread(op) || uniformity.isDivergent(op->getBlock());
}

static LogicalResult checkAnyThreads(KernelOp kernel) {
  Uniformity uniformity(kernel);
  return failure(contains(kernel, [&](Operation *op) {
    if (!dependsOnThreadCount(op, uniformity))
      return false;
    InFlightDiagnostic error =
        emitError(op->getLoc())
        << "this depends on the number of threads, which the launch leaves "
           "open; give T.Kernel threads=1, as TileLang has on a CPU, or "
           "threads="
        << kernel.getThreadCount() << ", as a GPU has";
    error.attachNote(kernel.getLoc()) << "the launch starts here";
    return true;
  }));
}

namespace {

struct CheckThreadsPass : tile::impl::CheckThreadsBase<CheckThreadsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (kernel->hasAttr(attr::anyThreads) && failed(checkAnyThreads(kernel)))
        signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
