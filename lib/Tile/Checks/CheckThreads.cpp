//===- CheckThreads.cpp - Refuse reliance on unchosen threads -------------===//
//
// Given:
//   tile.kernel (%bx) in (4) threads(128) {
//     %old = tile.atomic add %one, %Total[]
//   } {tile.any_threads}
// It reports:
//   error: this depends on the number of threads, which the launch leaves open
//
// Runs after --tile-lower-block-atomics, which settles the updates that a block
// makes once.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/Checks/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKTHREADS
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether `op` uses a value that another thread, or a parallel loop's share of
/// iterations, has made.
static bool dependsOnOthers(Operation *op, const Uniformity &uniformity) {
  return !walkInputs(op->getOperands(), [&](Value input) {
    bool isOthers =
        isa<MemRefType>(input.getType())
            ? uniformity.isVarying(input)
            : input.getDefiningOp() &&
                  getSynchronization(input.getDefiningOp()).isRendezvous;
    return isOthers ? WalkResult::interrupt() : WalkResult::advance();
  });
}

/// Whether a block of one thread could leave something else in memory.
static bool dependsOnThreadCount(Operation *op, const Uniformity &uniformity) {
  if (isBlockBarrier(op) && op->getNumResults() != 0)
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

/// Whether each iteration of `loop` starts by setting `tile`.
static bool startsAfresh(ParallelOp loop, Value tile) {
  for (const Access &access : getAccesses(loop)) {
    if (access.storage != tile)
      continue;
    auto branch = access.op->getParentOfType<scf::IfOp>();
    return isa<StoreOp, FillOp, CopyOp>(access.op) && access.writes &&
           !(branch && loop->isAncestor(branch) &&
             llvm::any_of(tile.getUsers(), [&](Operation *user) {
               return loop->isAncestor(user) && !branch->isAncestor(user);
             }));
  }
  return false;
}

/// Gives a parallel loop its own copy of each local tile that is only its
/// iterations' scratch, since that carries nothing from a thread.
static void sinkScratch(KernelOp kernel) {
  for (AllocOp alloc : collect<AllocOp>(kernel)) {
    if (getScope(alloc.getType()) != Scope::Local)
      continue;
    SetVector<ParallelOp> loops;
    bool isScratch = llvm::all_of(alloc->getUsers(), [&](Operation *user) {
      auto loop = user->getParentOfType<ParallelOp>();
      if (!loop)
        return isa<StoreOp, FillOp>(user);
      return !loops.insert(loop) ||
             (isDefinedOutside(alloc, loop) && startsAfresh(loop, alloc));
    });
    if (isScratch)
      for (ParallelOp loop : loops)
        replaceAllUsesInRegionWith(
            alloc,
            OpBuilder::atBlockBegin(loop.getBody()).clone(*alloc)->getResult(0),
            loop.getRegion());
  }
}

static LogicalResult checkAnyThreads(KernelOp original) {
  OwningOpRef<KernelOp> copy =
      cast<KernelOp>(OpBuilder(original).clone(*original));
  KernelOp kernel = *copy;
  sinkScratch(kernel);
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
