//===- StripMine.cpp - Cut parallel loops into vectors --------------------===//
//
// Before:
//   tile.parallel (%i, %j) in (16, 64) { if (%col + %j < %n) work }
// After:
//   for i {
//     for step in [0, whole)  tile.parallel (%lane) in (8) { work }
//     for step in [whole, 8)  tile.parallel (%lane) in (8) { if (...) work }
//   }
//
// Every `tile.parallel` that is left is one vector wide. A serial loop whose
// trips are independent goes into lanes too, unless the loop around it is the
// better choice.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Reductions.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Interior.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Recompute.h"
#include "Vectorize/LaneCost.h"
#include "Vectorize/LanePlan.h"
#include "Vectorize/LaneRemarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_STRIPMINE
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Independent sums that hide the latency of a light reduction.
constexpr int64_t maxPartials = 4;
constexpr int64_t lightReductionCost = 32;
constexpr int64_t lightCost = 24;
constexpr int64_t maxUnrolled = 32;

namespace {

/// A contribution that sends every iteration's value to one element.
struct Reduction {
  AccumulateOp op;
  /// One vector of partial results for each unrolled step.
  SmallVector<Value> partials;
};

class StripMiner {
public:
  StripMiner(ParallelOp loop, int64_t width)
      : loop(loop), width(width), b(loop), interior(loop),
        extent(loop.getExtents()[0]) {}

  void run();

private:
  void findReductions();
  void emitVector(Value step, int64_t part, bool isInterior);
  void finish(Reduction &reduction);

  ParallelOp loop;
  int64_t width;
  KernelBuilder b;
  Interior interior;
  OpFoldResult extent;
  SmallVector<Reduction> reductions;
};

} // namespace

void StripMiner::findReductions() {
  Lanes lanes(loop.getCoordinates()[0], Lanes::unaligned);
  for (AccumulateOp op : collect<AccumulateOp>(loop))
    if (lanes.getPattern(op) == LanePattern::Uniform &&
        llvm::all_of(op.getIndices(),
                     [&](Value index) { return canRecompute(index, loop); }) &&
        isReductionOver(op, loop))
      reductions.push_back({op, {}});
}

/// Partial extremes start finite or infinite and never become NaN, so one
/// comparison ignores a NaN in `value`.
static Value combinePartial(KernelBuilder &b, AccumulateOp op, Value partial,
                            Value value) {
  Combiner combiner = op.getCombiner();
  if (!isa<FloatType>(value.getType()) ||
      getElementBytes(value.getType()) < 4 ||
      (combiner != Combiner::Max && combiner != Combiner::Min))
    return b.combine(combiner, op.getBuffer().getType().getElementType(),
                     partial, value);
  auto beats = combiner == Combiner::Max ? arith::CmpFPredicate::OGT
                                         : arith::CmpFPredicate::OLT;
  return b.select(arith::CmpFOp::create(b, beats, value, partial), value,
                  partial);
}

void StripMiner::emitVector(Value step, int64_t part, bool isInterior) {
  Value coordinate = loop.getCoordinates()[0];
  StringRef name = getName(coordinate);
  Value first = b.named(b.mul(step, b.number(width)), name);
  IRMapping mapping;
  ParallelOp vector = b.parallel(b.number(width), [&](ValueRange lane) {
    Value at = b.named(b.add(first, lane[0]), name);
    mapping.map(coordinate, b.resize(at, coordinate.getType()));
    b.when(isInterior ? Value() : b.less(at, extent), [&] {
      for (Operation &op : *loop.getBody())
        b.clone(op, mapping);
    });
  });
  if (isInterior && interior.hasEdge())
    interior.assume(vector, mapping);

  ValueRange lane = vector.getCoordinates();
  for (Reduction &reduction : reductions) {
    auto copy = cast<AccumulateOp>(mapping.lookup(reduction.op.getOperation()));
    KernelBuilder inner(copy);
    Value partial = reduction.partials[part];
    inner.store(
        combinePartial(inner, copy, inner.load(partial, lane), copy.getValue()),
        partial, lane);
    copy.erase();
  }
}

void StripMiner::finish(Reduction &reduction) {
  AccumulateOp op = reduction.op;
  IRMapping mapping;
  Value coordinate = loop.getCoordinates()[0];
  mapping.map(coordinate, b.constant(coordinate.getType(), 0));
  SmallVector<Value> indices = recomputeAll(b, op.getIndices(), loop, mapping);
  AccumulateOp total;
  b.parallel(b.number(width), [&](ValueRange lane) {
    Value value = b.load(reduction.partials[0], lane);
    for (Value partial : ArrayRef(reduction.partials).drop_front())
      value = combinePartial(b, op, value, b.load(partial, lane));
    total = b.accumulate(op.getCombiner(), value, op.getBuffer(), indices);
  });
  // The element may exist only under a condition inside the loop.
  IndexAnalysis analysis;
  guardAccess(total, buildBoundsChecks(analysis, total));
}

void StripMiner::run() {
  std::optional<int64_t> length = getConstantIntValue(extent);
  if (length.value_or(INT64_MAX) > width)
    findReductions();
  bool isLight = estimateCost(loop.getBody()) <= lightCost;
  bool waitsOnSums = estimateCost(loop.getBody()) <= lightReductionCost;
  int64_t parts = !reductions.empty() && waitsOnSums &&
                          length.value_or(INT64_MAX) >= 4 * maxPartials * width
                      ? maxPartials
                      : 1;
  for (Reduction &reduction : reductions) {
    Type element = reduction.op.getBuffer().getType().getElementType();
    for (int64_t part = 0; part < parts; ++part) {
      Value partial = reduction.partials.emplace_back(
          b.alloc(width, element, Scope::Fragment, "partial"));
      b.parallel(b.number(width), [&](ValueRange lane) {
        b.store(b.identity(reduction.op.getCombiner(), element), partial, lane);
      });
    }
  }

  // Guards that hold or fail for the whole loop are not worth a second copy.
  bool isSplit = interior.hasEdge();
  Value count =
      isSplit ? interior.buildCount(b, extent) : b.max(extent, b.number(0));
  Value groups = b.named(b.div(count, b.number(parts * width)), "whole");
  scf::ForOp steps = b.loop(b.number(0), groups, "step", [&](Value group) {
    for (int64_t part = 0; part < parts; ++part)
      emitVector(b.add(b.mul(group, b.number(parts)), b.number(part)), part,
                 true);
  });
  // Unrolling folds the divisions of a packed layout into constants.
  if (isLight &&
      getConstantIntValue(groups).value_or(INT64_MAX) <= maxUnrolled &&
      contains(loop, llvm::IsaPred<arith::DivSIOp>))
    steps->setAttr(attr::unroll, b.getUnitAttr());
  if (isSplit || !length || *length % (parts * width) != 0)
    b.loop(b.mul(groups, b.number(parts)), b.ceilDiv(extent, b.number(width)),
           "step", [&](Value step) { emitVector(step, 0, false); });

  for (Reduction &reduction : reductions)
    finish(reduction);
  loop.erase();
}

namespace {

struct StripMinePass : tile::impl::StripMineBase<StripMinePass> {
  void runOnOperation() override {
    if (failed(requireChecked(getOperation())) ||
        failed(requireShapes(getOperation())))
      return signalPassFailure();
    llvm::for_each(collect<KernelOp>(getOperation()), parallelizeSerialLoops);
    SmallVector<std::pair<ParallelOp, bool>> loops;
    getOperation().walk([&](ParallelOp loop) {
      loops.emplace_back(loop, collect<ParallelOp>(loop).size() == 1);
    });
    for (auto [loop, isInnermost] : loops) {
      std::optional<LanePlan> plan =
          isInnermost ? choosePlan(loop) : std::nullopt;
      if (plan)
        reportVectorLoop(loop, plan->dim, plan->width);
      else if (isInnermost)
        reportScalarLoop(loop);
      if (!plan) {
        serialize(loop);
        continue;
      }
      ParallelOp inner = loop;
      if (loop.getCoordinates().size() > 1) {
        inner = sinkDimensions(loop, {plan->dim});
        serialize(cast<ParallelOp>(inner->getParentOp()));
      }
      hoistInvariants(inner);
      StripMiner(inner, plan->width).run();
    }
  }
};

} // namespace
