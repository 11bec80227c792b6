//===- CoalesceStores.cpp - Make stores fill whole sectors ----------------===//
//
// Before, where the loop has the layout of an accumulator:
//   tile.parallel (%i, %j)  C[i, j] = f(i, j)
// After, where the last loop gives each lane more neighbouring elements:
//   tile.parallel (%i, %j)  results[i, j] = f(i, j)
//   tile_machine.convert_layout %results to %coalesced
//   tile.parallel (%i, %j)  C[i, j] = coalesced[i, j]
//
// Runs after --tile-gpu-assign-layouts.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Branches.h"
#include "Distribute/ConvertLayout.h"
#include "Layout/AccessCost.h"
#include "Layout/FragmentUse.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"
#include "Preconditions.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Limits.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Threads.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_COALESCESTORES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The bytes that neighbouring lanes write together.
static int64_t getRunBytes(const Layout &layout, MemRefType type) {
  auto dim = static_cast<int>(type.getRank()) - 1;
  int64_t width = layout.getWidth(dim, type.getShape().back());
  DenseSet<int64_t> starts;
  for (int64_t lane = 0; lane < std::min(warpSize, layout.getThreadCount());
       ++lane)
    starts.insert(layout.getThreadOffset(dim, lane));
  int64_t run = 0;
  while (starts.contains(run))
    run += width;
  return run * getElementBytes(type);
}

/// Whether `value` is computed from a fragment's element in `loop`. Under
/// another layout, that element would be in another thread.
static bool comesFromFragment(Value value, ParallelOp loop) {
  return !walkInputs(value, [&](Value input) {
    Operation *op = input.getDefiningOp();
    if (!op || !loop->isAncestor(op))
      return WalkResult::skip();
    return WalkResult(failure(llvm::any_of(getAccesses(op), isFragment)));
  });
}

static bool canDetach(const Access &write, ParallelOp loop) {
  auto store = dyn_cast<StoreOp>(write.op);
  SmallVector<Access> others = getAccesses(loop);
  llvm::erase_if(others,
                 [&](const Access &other) { return other.op == write.op; });
  auto isRepeatable = [&](Value value) {
    return canRepeat(value, loop, loop.getCoordinates()) &&
           !comesFromFragment(value, loop);
  };
  return store && getScope(write.storage) == Scope::Global &&
         AccessPattern(write, loop).getContiguousDim() ==
             loop.getCoordinates().size() - 1 &&
         !mayConflict(write, others) &&
         canRepeatBranches(store, loop, isRepeatable) &&
         llvm::all_of(store.getIndices(), isRepeatable);
}

static void detach(StoreOp store, ParallelOp loop) {
  Layout layout = getLayout(loop).getValue();
  MemRefType type = getTileType(loop.getStaticExtents(),
                                store.getBuffer().getType().getElementType(),
                                Scope::Fragment);
  Layout coalesced = layout;
  while (getRunBytes(coalesced, type) < sectorBytes) {
    std::optional<Layout> wider = getExchanged(coalesced, type);
    if (!wider)
      break;
    coalesced = *wider;
  }
  if (coalesced == layout ||
      type.getNumElements() > limits::tileBytes / getElementBytes(type))
    return;
  KernelBuilder b(store);
  auto allocate = [&](StringRef suffix, const Layout &held) {
    Value tile =
        b.alloc(type.getShape(), type.getElementType(), Scope::Fragment,
                describe(store.getBuffer(), "tensor") + suffix);
    setLayout(tile.getDefiningOp(), held);
    return tile;
  };
  b.setInsertionPoint(loop);
  Value results = allocate("_results", layout);
  KernelBuilder(store).store(store.getValue(), results, loop.getCoordinates());
  b.setInsertionPointAfter(loop);
  Value converted = allocate("_coalesced", coalesced);
  ConvertLayoutOp::create(b, results, converted);
  setLayout(
      b.parallel(loop.getExtents(),
                 [&](ValueRange at) {
                   IRMapping mapping;
                   for (auto [from, to] : llvm::zip(loop.getCoordinates(), at))
                     mapping.map(from, b.resize(to, from.getType()));
                   repeatBranches(b, store, loop, mapping);
                   b.store(b.load(converted, at), store.getBuffer(),
                           recomputeAll(b, store.getIndices(), loop, mapping));
                 }),
      coalesced);
  store.erase();
}

namespace {

struct CoalesceStoresPass : tile::impl::CoalesceStoresBase<CoalesceStoresPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireLayouts(kernel)))
        return signalPassFailure();
      for (ParallelOp loop : getOutermostLoops(kernel)) {
        SmallVector<Access> accesses = getAccesses(loop);
        // Only a fragment forces a layout that suits memory badly.
        if (getLayout(loop) && loop.getDynamicExtents().empty() &&
            llvm::any_of(accesses, isFragment))
          for (const Access &access : accesses)
            if (canDetach(access, loop))
              detach(cast<StoreOp>(access.op), loop);
      }
    }
  }
};

} // namespace
