//===- WidenAccumulators.cpp - Sum narrow floats in f32 -------------------===//
//
// Before: each contribution rounds the sum.
//   tile.parallel { tile.accumulate add %x, %total[] : memref<bf16> }
// After: a run of contributions is summed in f32, and rounded at its end.
//   tile.copy %total to %wide
//   tile.parallel { tile.accumulate add %y, %wide[] : memref<f32> }
//   tile.copy %wide to %total
//
// Runs after --tile-lower-early-exits, so that nothing skips the second copy.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Accumulators.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_WIDENACCUMULATORS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isContribution(const Access &access) {
  auto op = dyn_cast<AccumulateOp>(access.op);
  return op && op.getCombiner() == Combiner::Add;
}

/// Whether `access` can be made to a tile of f32 instead.
static bool canRedirect(const Access &access) {
  return (isa<LoadOp, StoreOp>(access.op) || isContribution(access)) &&
         getElementTypeOrSelf(access.region) ==
             getElementTypeOrSelf(access.storage);
}

static void redirect(AccessOpInterface op, Value wide) {
  KernelBuilder b(op);
  Type f32 = b.getF32Type();
  auto type = cast<MemRefType>(op.getBuffer().getType());
  if (type.clone(f32) != wide.getType())
    wide = ViewOp::create(b, type.clone(f32), wide, ValueRange());
  if (auto load = dyn_cast<LoadOp>(*op)) {
    load.replaceAllUsesWith(
        b.convert(b.load(wide, op.getIndices()), f32, load.getType()));
  } else if (auto store = dyn_cast<StoreOp>(*op)) {
    b.store(b.convert(store.getValue(), type.getElementType(), f32), wide,
            op.getIndices());
  } else {
    // This undoes a rounding that allows contraction too.
    Value term = b.createOrFold<arith::ExtFOp>(
        f32, cast<AccumulateOp>(*op).getValue(),
        arith::FastMathFlagsAttr::get(b.getContext(),
                                      arith::FastMathFlags::contract));
    b.accumulate(Combiner::Add, term, wide, op.getIndices());
  }
  op.erase();
}

/// Sends `run` to a tile of f32, which lives around it in `block`.
static void sumInFloat32(AllocOp tile, ArrayRef<Access> run, Block &block) {
  KernelBuilder b(block.findAncestorOpInBlock(*run.front().op));
  Value wide = b.alloc(tile.getType().getShape(), b.getF32Type(),
                       Scope::Fragment, describe(tile, "sum") + "_wide");
  wide.getDefiningOp<AllocOp>().setLayoutAttr(tile.getLayoutAttr());
  CopyOp::create(b, tile, wide, CombinerAttr());
  b.setInsertionPointAfter(block.findAncestorOpInBlock(*run.back().op));
  CopyOp::create(b, wide, tile, CombinerAttr());
  for (const Access &access : run)
    redirect(access.getElement(), wide);
}

static SmallVector<Access> getAccessesTo(AllocOp tile, Operation *root) {
  SmallVector<Access> accesses = getAccesses(root);
  llvm::erase_if(accesses,
                 [&](const Access &use) { return use.storage != tile; });
  return accesses;
}

/// Whether no thread can be using `tile` elsewhere while some are in `block`.
static bool holdsAllThreads(Block &block, AllocOp tile,
                            const Uniformity &uniformity) {
  return !uniformity.findDivergence(&block.front(), tile->getBlock()) ||
         llvm::all_of(getAccessesTo(tile, tile->getParentOp()),
                      [&](const Access &use) {
                        return block.findAncestorOpInBlock(*use.op);
                      });
}

/// Finds the runs of ops in `block` that contribute to `tile`.
static void widenRuns(AllocOp tile, Block &block,
                      const Uniformity &uniformity) {
  SmallVector<Access> run;
  auto endRun = [&] {
    if (!run.empty())
      sumInFloat32(tile, run, block);
    run.clear();
  };
  for (Operation &op : block) {
    SmallVector<Access> accesses = getAccessesTo(tile, &op);
    bool contributes = llvm::any_of(accesses, isContribution);
    if (contributes && llvm::all_of(accesses, canRedirect))
      llvm::append_range(run, accesses);
    else if (!accesses.empty())
      endRun();
    if (contributes && run.empty() && !isa<ParallelOp>(op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          if (!inner.empty() && holdsAllThreads(inner, tile, uniformity))
            widenRuns(tile, inner, uniformity);
  }
  endRun();
}

static void widenAccumulators(KernelOp kernel) {
  SetVector<AllocOp> narrow;
  kernel.walk([&](AccumulateOp op) {
    auto tile = getStorage(op.getBuffer()).getDefiningOp<AllocOp>();
    if (tile && !tile->getParentOfType<ParallelOp>() &&
        getScope(tile.getType()) == Scope::Fragment &&
        isNarrowFloat(op.getValue().getType()))
      narrow.insert(tile);
  });
  if (narrow.empty())
    return;
  Uniformity uniformity(kernel);
  for (AllocOp tile : narrow)
    widenRuns(tile, *tile->getBlock(), uniformity);
}

namespace {

struct WidenAccumulatorsPass
    : tile::impl::WidenAccumulatorsBase<WidenAccumulatorsPass> {
  void runOnOperation() override {
    llvm::for_each(collect<KernelOp>(getOperation()), widenAccumulators);
  }
};

} // namespace
