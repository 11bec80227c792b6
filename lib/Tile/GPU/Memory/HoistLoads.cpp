//===- HoistLoads.cpp - Issue a loop's loads before its stores ------------===//
//
// Before, where Y may be X:
//   tile.parallel (%i)  Y[i] = f(X[i])
// After:
//   tile.parallel (%i)  X_early[i] = X[i]
//   tile.parallel (%i)  Y[i] = f(X_early[i])
//
// A back end cannot move a load above a store that may alias it, or out of a
// bounds check, so a thread would wait for memory once for each of its vectors.
// We can, because the iterations of a parallel loop have no order. A loop whose
// loads would take too many registers is first cut into batches.
//
// Runs after barriers are placed: both loops have the layout of the original,
// so each thread still makes the same accesses.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Batches.h"
#include "Distribute/Branches.h"
#include "Layout/AccessCost.h"
#include "Layout/FragmentUse.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"
#include "Preconditions.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Recompute.h"

namespace mlir::tile {
#define GEN_PASS_DEF_HOISTLOADS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Half of the registers that a thread has in the largest block.
constexpr int64_t maxHoistedBytes = 128;

/// Whether a loop of its own can make the load for every iteration of `loop`.
static bool canHoist(const Access &load, ArrayRef<Access> earlier,
                     ParallelOp loop) {
  if (!isa<LoadOp>(load.op) || getScope(load.storage) != Scope::Global ||
      !isDefinedOutside(load.region, loop) || mayConflict(load, earlier) ||
      llvm::is_contained(getSizes(load.region), OpFoldResult()))
    return false;
  auto isRepeatable = [&](Value value) {
    return canRepeat(value, loop, loop.getCoordinates());
  };
  return canRepeatBranches(load.op, loop, isRepeatable) &&
         llvm::all_of(load.getElement().getIndices(), isRepeatable);
}

/// Whether each of a thread's iterations loads an element of its own, as far as
/// the indices show. A bias that all rows share is left to the back end.
static bool isSpread(const Access &load, ParallelOp loop, const Layout &layout,
                     ArrayRef<int64_t> extents) {
  DenseSet<Value> inputs;
  walkInputs(load.getElement().getIndices(), [&](Value input) {
    inputs.insert(input);
    return WalkResult::advance();
  });
  return llvm::all_of(llvm::seq(static_cast<int>(extents.size())),
                      [&](int dim) {
                        return inputs.contains(loop.getCoordinates()[dim]) ||
                               layout.getLocalExtent(dim, extents[dim]) == 1;
                      });
}

/// Whether `load` will stand in a branch, which a back end cannot move it out
/// of.
static bool isGuarded(const Access &load, ParallelOp loop,
                      IndexAnalysis &analysis) {
  return load.op->getParentOp() != loop ||
         !buildBoundsChecks(analysis, load.getElement()).empty();
}

/// What an element of `load` takes. Narrow ones share a register only if they
/// always arrive together.
static int64_t getRegisterBytes(const Access &load, ParallelOp loop,
                                const Layout &layout, ArrayRef<int64_t> extents,
                                IndexAnalysis &analysis) {
  AccessPattern pattern(load, loop);
  int64_t width = pattern.getVectorWidth(layout, extents);
  if (width > 1) {
    int dim = *pattern.getContiguousDim();
    unsigned zeros = getTrailingZeros(load.getElement().getIndices().back(),
                                      loop.getCoordinates()[dim]);
    width = isGuarded(load, loop, analysis) || extents[dim] % width != 0
                ? 1
                : std::min(width, int64_t(1) << std::min(zeros, 4U));
  }
  return std::max(pattern.elementBytes, wordBytes / width);
}

/// The largest part of `bounds`, in whole spans of the layout, for which a
/// thread's loads fit its registers. Empty if not even one span does.
static SmallVector<int64_t> chooseBatch(const Layout &layout,
                                        ArrayRef<int64_t> bounds,
                                        int64_t iterationBytes) {
  auto rank = static_cast<int>(bounds.size());
  int64_t room = maxHoistedBytes / iterationBytes;
  for (int dim : llvm::seq(rank))
    room /= layout.getSpan(dim) / layout.getThreadsAlong(dim);
  if (room == 0)
    return {};
  SmallVector<int64_t> batch(bounds);
  for (int dim : llvm::reverse(llvm::seq(rank))) {
    int64_t span = layout.getSpan(dim);
    int64_t spans = ShapedType::isDynamic(bounds[dim])
                        ? INT64_MAX
                        : llvm::divideCeilSigned(bounds[dim], span);
    if (spans > room) {
      spans = static_cast<int64_t>(llvm::bit_floor<uint64_t>(room));
      batch[dim] = spans * span;
    }
    room /= spans;
  }
  return batch;
}

static void hoist(ArrayRef<Access> loads, ParallelOp loop,
                  ArrayRef<int64_t> shape) {
  KernelBuilder b(loop);
  SmallVector<Value> fragments;
  for (const Access &load : loads) {
    fragments.push_back(b.alloc(shape, getElementTypeOrSelf(load.region),
                                Scope::Fragment,
                                describe(load.storage, "tensor") + "_early"));
    setLayout(fragments.back().getDefiningOp(), getLayout(loop));
  }
  ParallelOp early = b.parallel(loop.getExtents(), [&](ValueRange at) {
    for (auto [load, fragment] : llvm::zip(loads, fragments)) {
      OpBuilder::InsertionGuard guard(b);
      IRMapping mapping;
      for (auto [from, to] : llvm::zip(loop.getCoordinates(), at)) {
        Value(to).setLoc(from.getLoc());
        mapping.map(from, b.resize(to, from.getType()));
      }
      repeatBranches(b, load.op, loop, mapping);
      b.store(recompute(b, load.op->getResult(0), loop, mapping), fragment, at);
    }
  });
  setLayout(early, getLayout(loop));
  for (auto [load, fragment] : llvm::zip(loads, fragments)) {
    load.getElement().getBufferMutable().set(fragment);
    load.getElement().getIndicesMutable().assign(loop.getCoordinates());
    load.getElement().setInBounds(false);
  }
}

/// `writes` holds one write of each tensor that the kernel writes.
static void hoistLoads(ParallelOp loop, ArrayRef<Access> writes) {
  SmallVector<Access> accesses = getAccesses(loop);
  auto writesTensor = [](const Access &access) {
    return access.writes && getScope(access.storage) == Scope::Global;
  };
  if (!getLayout(loop) || llvm::none_of(accesses, writesTensor) ||
      ordersMemory(loop))
    return;
  // Spare threads would repeat the loads, and race with the stores.
  Layout layout = getLayout(loop).getValue();
  if (layout.getThreadsAlong(Digit::replicated) != 1)
    return;

  IndexAnalysis analysis;
  SmallVector<int64_t> bounds = getExtentBounds(loop, analysis);
  SmallVector<int64_t> extents = guessExtents(loop, analysis);
  SmallVector<Access> loads;
  int64_t bytes = 0;
  for (auto [position, access] : llvm::enumerate(accesses))
    if (canHoist(access, ArrayRef(accesses).take_front(position), loop) &&
        isSpread(access, loop, layout, extents)) {
      loads.push_back(access);
      bytes += getRegisterBytes(access, loop, layout, extents, analysis);
    }
  if (loads.empty() || llvm::is_contained(bounds, 0))
    return;
  SmallVector<int64_t> batch = chooseBatch(layout, bounds, bytes);
  auto wouldWait = [&](const Access &load) {
    AccessPattern pattern(load, loop);
    return (mayConflict(load, writes) || isGuarded(load, loop, analysis)) &&
           pattern.countInstructions(layout, batch,
                                     pattern.getVectorWidth(layout, batch)) > 1;
  };
  if (!batch.empty() && llvm::any_of(loads, wouldWait) &&
      canCutIntoBatches(loop, bounds, batch))
    hoist(loads, cutIntoBatches(loop, bounds, batch), batch);
}

namespace {

struct HoistLoadsPass : tile::impl::HoistLoadsBase<HoistLoadsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireLayouts(kernel)))
        return signalPassFailure();
      SmallVector<Access> writes;
      DenseSet<Value> written;
      for (const Access &access : getAccesses(kernel))
        if (access.writes && getScope(access.storage) == Scope::Global &&
            written.insert(access.storage).second)
          writes.push_back(access);
      for (ParallelOp loop : getOutermostLoops(kernel))
        hoistLoads(loop, writes);
    }
  }
};

} // namespace
