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
#include "Tile/Analysis/Signals.h"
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

namespace {

/// Consecutive ops of one block, and their accesses to one tile.
struct Run {
  Operation *first = nullptr;
  Operation *last = nullptr;
  SmallVector<Access> accesses;

  Run() = default;
  Run(AllocOp tile, Operation *first, Operation *last)
      : first(first), last(last) {
    for (Operation &op :
         llvm::make_range(first->getIterator(), ++last->getIterator()))
      for (const Access &access : getAccesses(&op))
        if (access.storage == tile)
          accesses.push_back(access);
  }

  bool contributes() const { return llvm::any_of(accesses, isContribution); }
  bool canWiden() const {
    return contributes() && llvm::all_of(accesses, canRedirect);
  }
  /// Whether `block` has all of the accesses, or else all of the writes.
  bool isInside(Block &block, bool onlyWrites = false) const {
    return llvm::all_of(accesses, [&](const Access &use) {
      return (onlyWrites && !use.writes) ||
             block.findAncestorOpInBlock(*use.op);
    });
  }
};

class Widener {
public:
  explicit Widener(KernelOp kernel) : uniformity(kernel), signals(kernel) {}

  /// Finds the runs of ops in `block` that contribute to `tile`.
  void visit(AllocOp tile, Block &block);

private:
  bool holdsAllWriters(Block &block, AllocOp tile);
  bool showsToOtherRoles(Operation *op, AllocOp tile);

  Uniformity uniformity;
  Signals signals;
};

} // namespace

/// Sends `run` to a tile of f32, which lives around it.
static void sumInFloat32(AllocOp tile, const Run &run) {
  KernelBuilder b(run.first);
  Value wide = b.alloc(tile.getType().getShape(), b.getF32Type(),
                       Scope::Fragment, describe(tile, "sum") + "_wide");
  wide.getDefiningOp<AllocOp>().setLayoutAttr(tile.getLayoutAttr());
  CopyOp::create(b, tile, wide, CombinerAttr());
  b.setInsertionPointAfter(run.last);
  CopyOp::create(b, wide, tile, CombinerAttr());
  for (const Access &access : run.accesses)
    redirect(access.getElement(), wide);
}

/// Whether no thread can be using `tile` elsewhere while some are in `block`,
/// except to read it when they signal.
bool Widener::holdsAllWriters(Block &block, AllocOp tile) {
  if (const Handoff *handoff = signals.findHandoff(block.getParentOp());
      handoff && !uniformity.findDivergence(handoff->first, tile->getBlock()) &&
      Run(tile, handoff->first, handoff->last)
          .isInside(block, /*onlyWrites=*/true))
    return true;
  return !uniformity.findDivergence(&block.front(), tile->getBlock()) ||
         Run(tile, tile->getParentOp(), tile->getParentOp()).isInside(block);
}

/// Whether another role may read `tile` during `op`, so that no run may span
/// it.
bool Widener::showsToOtherRoles(Operation *op, AllocOp tile) {
  const Handoff *handoff = signals.findHandoff(op);
  if (!handoff)
    return false;
  Run all(tile, handoff->first, handoff->last);
  if (op->getBlock() == handoff->first->getBlock())
    return !all.accesses.empty() && !isa<ParallelOp>(op);
  return signalsOthers(op) && !all.isInside(*op->getBlock());
}

void Widener::visit(AllocOp tile, Block &block) {
  Run run;
  auto endRun = [&] {
    if (run.first)
      sumInFloat32(tile, run);
    run = Run();
  };
  auto extendRun = [&](const Run &next) {
    run.first = run.first ? run.first : next.first;
    run.last = next.last;
    llvm::append_range(run.accesses, next.accesses);
  };
  for (Operation *op = &block.front(); op; op = op->getNextNode()) {
    // A copy for all threads can stand around a handoff, but not inside it.
    if (const Handoff *handoff = signals.findHandoff(op);
        handoff && handoff->first == op)
      if (Run all(tile, op, handoff->last); all.canWiden()) {
        extendRun(all);
        op = all.last;
        continue;
      }
    Run own(tile, op, op);
    bool isShown = showsToOtherRoles(op, tile);
    if (own.canWiden() && !isShown) {
      extendRun(own);
      continue;
    }
    if (!own.accesses.empty() || isShown)
      endRun();
    if (own.contributes() && !isa<ParallelOp>(op))
      for (Region &region : op->getRegions())
        for (Block &inner : region)
          if (!inner.empty() && holdsAllWriters(inner, tile))
            visit(tile, inner);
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
  Widener widener(kernel);
  for (AllocOp tile : narrow)
    widener.visit(tile, *tile->getBlock());
}

namespace {

struct WidenAccumulatorsPass
    : tile::impl::WidenAccumulatorsBase<WidenAccumulatorsPass> {
  void runOnOperation() override {
    llvm::for_each(collect<KernelOp>(getOperation()), widenAccumulators);
  }
};

} // namespace
