//===- JoinLoops.cpp - Leave one level of parallel loops ------------------===//
//
// Before:                          After:
//   tile.parallel (%i) in (4)        tile.parallel (%i, %j) in (4, 256)
//     %m = tile.load %Mean[%i]         %m = tile.load %Mean[%i]
//     tile.parallel (%j) in (256)      ...
//
// An inner loop that cannot be joined to the outer one runs serially. A short
// serial one, as `T.vectorized` writes, is joined if its trips are independent.
//
//===----------------------------------------------------------------------===//

#include "Layout/Staging.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_JOINLOOPS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The loop that ends `loop`, if it is as good as parallel: it is short,
/// touches only tensors, and its trips touch different elements.
static scf::ForOp findLanes(ParallelOp loop, const Uniformity &uniformity) {
  constexpr int64_t maxLanes = 16;
  auto lanes = loop.getBody()->empty()
                   ? scf::ForOp()
                   : dyn_cast<scf::ForOp>(loop.getBody()->back());
  if (!lanes || lanes.getNumResults() != 0 || getLayout(loop) ||
      !isZeroInteger(lanes.getLowerBound()) || !isOneInteger(lanes.getStep()) ||
      getTripCount(lanes).value_or(INT64_MAX) > maxLanes ||
      uniformity.containsPerThread(loop) || contains(lanes, [](Operation *op) {
        return isa<LoadOp, StoreOp>(op)
                   ? getScope(getAccesses(op)[0].storage) != Scope::Global
                   : !isa<scf::ForOp, scf::IfOp>(op) && !isMemoryEffectFree(op);
      }))
    return {};
  IndexAnalysis analysis;
  SmallVector<Access> accesses = getAccesses(lanes);
  for (const Access &lhs : accesses)
    for (const Access &rhs : accesses)
      if (mayConflict(lhs, rhs) && !staysInIteration(analysis, lhs, rhs, lanes))
        return {};
  return lanes;
}

static void makeParallel(scf::ForOp lanes) {
  KernelBuilder b(lanes);
  Value counter = lanes.getInductionVar();
  b.parallel(b.number(*getTripCount(lanes)), [&](ValueRange at) {
    Value(at[0]).setLoc(counter.getLoc());
    counter.replaceAllUsesWith(b.resize(at[0], counter.getType()));
    b.take(lanes.getBody());
  });
  lanes.erase();
}

static void joinLoops(KernelOp kernel) {
  Uniformity uniformity(kernel);
  SmallVector<scf::ForOp> independent;
  for (ParallelOp loop : getOutermostLoops(kernel))
    if (scf::ForOp lanes = findLanes(loop, uniformity))
      independent.push_back(lanes);
  llvm::for_each(independent, makeParallel);

  SmallVector<ParallelOp> synchronizing;
  for (ParallelOp loop : getOutermostLoops(kernel)) {
    bool isPinned = getLayout(loop) != nullptr;
    loop = flattenNest(loop);
    llvm::for_each(collect<PipelinedOp>(loop),
                   [](PipelinedOp inner) { serialize(inner); });
    // A tile that an iteration allocates is its own.
    for (AllocOp tile : collect<AllocOp>(loop))
      setScope(tile, Scope::Local);
    if (!isPinned && hasRendezvous(loop))
      synchronizing.push_back(loop);
  }

  // Where iterations wait for each other, it matters which thread runs which.
  for (ParallelOp loop : synchronizing)
    if (std::optional<Partition> partition =
            Partitions(kernel).find(loop->getBlock())) {
      KernelBuilder b(loop);
      dealIterations(loop, buildRank(b, kernel, *partition), partition->size);
    }
}

namespace {

struct JoinLoopsPass : tile::impl::JoinLoopsBase<JoinLoopsPass> {
  void runOnOperation() override {
    if (failed(requireChecked(getOperation())))
      return signalPassFailure();
    llvm::for_each(collect<KernelOp>(getOperation()), joinLoops);
  }
};

} // namespace
