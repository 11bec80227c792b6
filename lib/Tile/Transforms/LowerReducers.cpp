//===- LowerReducers.cpp - Settle the atomics that update a reducer -------===//
//
// An update that every thread would make alike is refused, or made once.
//
// Before: each contribution rounds the sum.
//   tile.parallel { tile.atomic add %x, %total[] : memref<bf16> }
// After: a run of contributions is summed in f32, and rounded at its end.
//   tile.copy %total to %wide
//   tile.parallel { tile.atomic add %y, %wide[] : memref<f32> }
//   tile.copy %wide to %total
//
// Runs after --tile-lower-early-exits, so that nothing skips the second copy.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Names.h"
#include "Tile/Transforms/Accumulators.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERREDUCERS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// What becomes of an atomic that all threads make alike: "once" or "refused".
constexpr StringLiteral ifUniform = "tile.if_uniform";

/// Whether all the threads that share the tile would make this same update,
/// and their number would show in the result.
static bool isRepeated(AtomicOp op, const Uniformity &uniformity) {
  bool adds = op.getCombiner() == Combiner::Add && !op.getType().isInteger(1);
  return (adds || op.getCombiner() == Combiner::Xor) &&
         op->getParentOfType<KernelOp>().getThreadCount() > 1 &&
         !op->getParentOfType<ParallelOp>() &&
         llvm::none_of(
             op->getOperands(),
             [&](Value operand) { return uniformity.isVarying(operand); }) &&
         !uniformity.findParting(op,
                                 getStorage(op.getBuffer()).getParentBlock());
}

static LogicalResult settleUniformUpdate(AtomicOp op,
                                         const Uniformity &uniformity) {
  auto rule = dyn_cast_if_present<StringAttr>(op->removeAttr(ifUniform));
  if (!rule || !isRepeated(op, uniformity))
    return success();
  if (rule != "once")
    return emitError(op.getLoc())
           << "every thread would add this same value to "
           << describe(op.getBuffer(), "the reducer")
           << "; contribute it inside T.Parallel(1), start the reducer from "
              "it, or add it after T.finalize_reducer";
  Emitter b(op);
  Value old = b.load(op.getBuffer(), op.getIndices());
  b.store(b.combine(op.getCombiner(), getElementTypeOrSelf(op.getBuffer()), old,
                    op.getValue()),
          op.getBuffer(), op.getIndices());
  op.replaceAllUsesWith(old);
  op.erase();
  return success();
}

static bool isContribution(const Access &access) {
  auto atomic = dyn_cast<AtomicOp>(access.op);
  return atomic && atomic->use_empty() &&
         atomic.getCombiner() == Combiner::Add &&
         atomic.getOrder() == MemoryOrder::Relaxed &&
         atomic.getType() == getElementTypeOrSelf(access.storage);
}

/// Sends `run` to a tile of f32, which lives from `first` to `last`.
static void sumInFloat32(AllocOp tile, ArrayRef<AtomicOp> run, Operation *first,
                         Operation *last) {
  Emitter b(first);
  Type f32 = b.getF32Type();
  Value wide = b.alloc(tile.getType().getShape(), f32, Scope::Fragment,
                       describe(tile, "sum") + "_wide");
  wide.getDefiningOp()->setDiscardableAttrs(
      tile->getDiscardableAttrDictionary());
  CopyOp::create(b, tile, wide, CombinerAttr());
  b.setInsertionPointAfter(last);
  CopyOp::create(b, wide, tile, CombinerAttr());

  for (AtomicOp op : run) {
    Emitter inner(op);
    Value view = wide;
    if (op.getBuffer() != tile.getResult())
      view = ViewOp::create(inner, op.getBuffer().getType().clone(f32), wide,
                            ValueRange());
    // This undoes a rounding that allows contraction too.
    Value value = inner.createOrFold<arith::ExtFOp>(
        f32, op.getValue(),
        arith::FastMathFlagsAttr::get(op.getContext(),
                                      arith::FastMathFlags::contract));
    inner.atomic(Combiner::Add, value, view, op.getIndices());
    op.erase();
  }
}

/// Finds the runs of ops in `block` that do nothing to `tile` but contribute.
static void widenRuns(AllocOp tile, Block &block,
                      const Uniformity &uniformity) {
  SmallVector<AtomicOp> run;
  auto endRun = [&] {
    if (!run.empty())
      sumInFloat32(tile, run, block.findAncestorOpInBlock(*run.front()),
                   block.findAncestorOpInBlock(*run.back()));
    run.clear();
  };
  for (Operation &op : block) {
    SmallVector<Access> accesses = getAccesses(&op);
    llvm::erase_if(accesses,
                   [&](const Access &use) { return use.storage != tile; });
    if (llvm::all_of(accesses, isContribution)) {
      for (const Access &access : accesses)
        run.push_back(cast<AtomicOp>(access.op));
      continue;
    }
    endRun();
    // The copies need all the threads that share the tile.
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        if (!isa<ParallelOp>(op) && !inner.empty() &&
            !uniformity.findParting(&inner.front(), tile->getBlock()))
          widenRuns(tile, inner, uniformity);
  }
  endRun();
}

static LogicalResult lowerReducers(KernelOp kernel) {
  SmallVector<AtomicOp> updates = collect<AtomicOp>(kernel);
  llvm::erase_if(updates, [](AtomicOp op) {
    return getScope(op.getBuffer()) != Scope::Fragment &&
           !op->hasAttr(ifUniform);
  });
  if (updates.empty())
    return success();
  Uniformity uniformity(kernel);
  SetVector<AllocOp> narrow;
  for (AtomicOp op : updates) {
    auto tile = getStorage(op.getBuffer()).getDefiningOp<AllocOp>();
    if (tile && !tile->getParentOfType<ParallelOp>() &&
        getScope(tile.getType()) == Scope::Fragment &&
        isNarrowFloat(op.getType()))
      narrow.insert(tile);
    if (failed(settleUniformUpdate(op, uniformity)))
      return failure();
  }
  for (AllocOp tile : narrow)
    widenRuns(tile, *tile->getBlock(), uniformity);
  return success();
}

namespace {

struct LowerReducersPass : tile::impl::LowerReducersBase<LowerReducersPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lowerReducers(kernel)))
        return signalPassFailure();
  }
};

} // namespace
