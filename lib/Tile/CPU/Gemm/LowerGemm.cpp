//===- LowerGemm.cpp - Generate register-blocked micro-kernels ------------===//
//
// Before:
//   tile.gemm %a, %b, %c
// After, for AVX2 and float32:
//   pack b into panels of 16 columns
//   for each panel, for each 6 rows of c
//     12 vector accumulators = 0
//     for k: accumulators += broadcast(a[row, k]) * panel[k]
//     c += accumulators
//
// A panel stays in the first-level cache while the rows of A stream past.
//
//===----------------------------------------------------------------------===//

#include "Gemm/Gemm.h"
#include "Machine.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Gemms.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Preconditions.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERGEMM
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A larger panel, and a larger C, have left that cache before their next use.
constexpr int64_t firstLevelShare = 32 << 10;
constexpr int64_t secondLevelShare = 128 << 10;
constexpr int64_t panelLead = 512;

namespace {

/// `count` groups of `rows` rows, starting at row `first`.
struct Band {
  int64_t first;
  int64_t rows;
  int64_t count;
};

/// A micro-kernel's place among those that prefetch for the next trip.
struct Share {
  Value number;
  int64_t total;
};

class GemmLowering {
public:
  GemmLowering(GemmOp op, const TripPrefetcher &prefetcher)
      : op(op), plan(op, TargetAttr::lookup(op)), prefetcher(prefetcher),
        b(op) {}

  void run();

private:
  SmallVector<Band> getBands() const;
  void emitPanel(Value panel, int64_t columns, int64_t prefetchingPanels);
  void emitMicroKernel(Value row, int64_t rows, Value panel, int64_t columns,
                       std::optional<Share> share);
  SmallVector<Value>
  accumulateOverK(Value panel, int64_t vectors, int64_t rows,
                  function_ref<Value(int64_t, Value)> getLeft,
                  ArrayRef<Value> starts, std::optional<Share> share = {});
  Value multiplyAdd(Value lhs, Value rhs, Value accumulator);
  Value getPanelOffset(Value panel, Value kWord, int64_t vector);
  void prefetch(Value buffer, Value offset, int64_t bytesAhead);
  void buildCorrection();
  void addToResult(Value accumulators, Value row, Value column,
                   int64_t columns);

  GemmOp op;
  GemmPlan plan;
  const TripPrefetcher &prefetcher;
  KernelBuilder b;
  WordLoader loadLeft;
  Value panels;
  /// What a biased A adds to each column, negated.
  Value correction;
  /// Whether C is known to start at zero.
  bool overwrites = false;
};

} // namespace

/// A last group of very few rows would wait on its own accumulators, so it
/// shares the rows of the one before it.
SmallVector<Band> GemmLowering::getBands() const {
  int64_t full = plan.m / plan.maxRows;
  int64_t rest = plan.m % plan.maxRows;
  SmallVector<Band> bands;
  auto add = [&](int64_t rows, int64_t count) {
    int64_t first = bands.empty() ? 0
                                  : bands.back().first +
                                        bands.back().rows * bands.back().count;
    if (rows != 0 && count != 0)
      bands.push_back({first, rows, count});
  };
  bool shares = full > 0 && rest > 0 && rest * plan.panelVectors < 8 &&
                (plan.maxRows + rest) % 2 == 0;
  add(plan.maxRows, shares ? full - 1 : full);
  add(shares ? (plan.maxRows + rest) / 2 : rest, shares ? 2 : 1);
  return bands;
}

Value GemmLowering::multiplyAdd(Value lhs, Value rhs, Value accumulator) {
  if (plan.dot)
    return DotOp::create(b, *plan.dot, lhs, rhs, accumulator);
  Value product = b.product(lhs, rhs);
  return b.combine(Combiner::Add, plan.accumulator, accumulator, product);
}

Value GemmLowering::getPanelOffset(Value panel, Value kWord, int64_t vector) {
  return buildOffset(b, panels, {panel, kWord, b.i32(vector * plan.lanes)});
}

void GemmLowering::prefetch(Value buffer, Value offset, int64_t bytesAhead) {
  Value bytes = b.mul(b.resize(offset, b.getI64Type()),
                      b.number(getElementBytes(buffer.getType())));
  PrefetchOp::create(b, buffer, b.add(bytes, b.number(bytesAhead)),
                     /*locality=*/3);
}

/// The accumulators of `rows` rows against the vectors of a panel, row by row.
SmallVector<Value>
GemmLowering::accumulateOverK(Value panel, int64_t vectors, int64_t rows,
                              function_ref<Value(int64_t, Value)> getLeft,
                              ArrayRef<Value> starts,
                              std::optional<Share> share) {
  int64_t unroll = std::gcd<int64_t>(plan.getKWords(), 4);
  int64_t vectorBytes = plan.lanes * getElementBytes(plan.word);
  int64_t steps = plan.getKWords() / unroll;
  auto prefetchNextTrip =
      share ? prefetcher.getShare(b, share->number, share->total, steps)
            : nullptr;
  auto loop = scf::ForOp::create(b, b.i32(0), b.i32(steps), b.i32(1), starts);
  Value step = loop.getInductionVar();
  step.setLoc(withName(b.getLoc(), "step"));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> accumulators(loop.getRegionIterArgs());
  for (auto [position, accumulator] : llvm::enumerate(accumulators))
    accumulator.setLoc(withName(b.getLoc(), "sum" + Twine(position / vectors) +
                                                "_" +
                                                Twine(position % vectors)));

  if (prefetchNextTrip)
    prefetchNextTrip(b, step);
  Value k = b.named(b.mul(step, b.number(unroll)), "k");
  for (int64_t part = 0; part < unroll; ++part) {
    Value kWord = b.add(k, b.number(part));
    if (getTileBytes(panels) / plan.getPanelCount() > firstLevelShare)
      for (int64_t vector = 0; vector < vectors;
           vector += cacheLine / vectorBytes)
        prefetch(panels, getPanelOffset(panel, kWord, vector), panelLead);
    SmallVector<Value> right;
    for (int64_t vector = 0; vector < vectors; ++vector)
      right.push_back(
          b.named(buildRead(b, panels, getPanelOffset(panel, kWord, vector),
                            plan.lanes),
                  "right" + Twine(vector)));
    for (int64_t row = 0; row < rows; ++row) {
      Value left = b.named(b.splat(getLeft(row, kWord), plan.lanes),
                           "left" + Twine(row));
      for (int64_t vector = 0; vector < vectors; ++vector) {
        Value &accumulator = accumulators[row * vectors + vector];
        accumulator = multiplyAdd(left, right[vector], accumulator);
      }
    }
  }
  scf::YieldOp::create(b, accumulators);
  return loop.getResults();
}

void GemmLowering::buildCorrection() {
  correction = b.alloc({plan.getPanelCount(), plan.getPanelWidth()},
                       plan.accumulator, Scope::Fragment, "correction");
  Value zero = b.splat(b.i32(0), plan.lanes);
  b.loop(
      b.number(0), b.number(plan.getPanelCount()), "panel", [&](Value panel) {
        SmallVector<Value> excess = accumulateOverK(
            panel, plan.panelVectors, 1,
            [&](int64_t, Value) { return b.constant(plan.word, 0x80808080); },
            SmallVector<Value>(plan.panelVectors, zero));
        for (auto [vector, accumulator] : llvm::enumerate(excess))
          buildWrite(b, b.sub(zero, accumulator), correction,
                     buildOffset(b, correction,
                                 {panel, b.i32(static_cast<int64_t>(vector) *
                                               plan.lanes)}));
      });
}

void GemmLowering::addToResult(Value accumulators, Value row, Value column,
                               int64_t columns) {
  Value mask;
  if (columns < plan.lanes) {
    SmallVector<bool> inside(plan.lanes, false);
    std::fill_n(inside.begin(), columns, true);
    mask = arith::ConstantOp::create(b, b.getBoolVectorAttr(inside));
  }
  auto [buffer, indices] = locate(b, op.getC(), {row, column});
  Value offset = buildOffset(b, buffer, indices);
  Type element = op.getC().getType().getElementType();
  if (!overwrites)
    accumulators =
        b.combine(Combiner::Add, plan.accumulator, accumulators,
                  b.convert(buildRead(b, buffer, offset, plan.lanes, mask),
                            element, plan.accumulator));
  buildWrite(b, b.convert(accumulators, plan.accumulator, element), buffer,
             offset, mask);
}

void GemmLowering::emitMicroKernel(Value row, int64_t rows, Value panel,
                                   int64_t columns,
                                   std::optional<Share> share) {
  int64_t vectors = llvm::divideCeilSigned(columns, plan.lanes);
  SmallVector<Value> starts;
  if (getTileBytes(op.getC()) > secondLevelShare)
    for (int64_t below = 0; below < rows; ++below) {
      auto [buffer, indices] =
          locate(b, op.getC(),
                 {b.add(row, b.number(below)),
                  b.mul(panel, b.number(plan.getPanelWidth()))});
      for (int64_t ahead = 0;
           ahead < columns * getElementBytes(buffer.getType());
           ahead += cacheLine)
        prefetch(buffer, buildOffset(b, buffer, indices), ahead);
    }
  for (int64_t position = 0; position < rows * vectors; ++position) {
    Value column = b.i32(position % vectors * plan.lanes);
    starts.push_back(
        correction
            ? buildRead(b, correction,
                        buildOffset(b, correction, {panel, column}), plan.lanes)
            : b.splat(b.constant(plan.accumulator, 0), plan.lanes));
  }
  SmallVector<Value> accumulators = accumulateOverK(
      panel, vectors, rows,
      [&](int64_t below, Value kWord) {
        return loadLeft(b, b.add(row, b.number(below)), kWord);
      },
      starts, share);
  Value left = b.mul(panel, b.number(plan.getPanelWidth()));
  for (int64_t position = 0; position < rows * vectors; ++position) {
    int64_t across = position % vectors * plan.lanes;
    addToResult(accumulators[position],
                b.add(row, b.number(position / vectors)),
                b.add(left, b.number(across)), columns - across);
  }
}

void GemmLowering::emitPanel(Value panel, int64_t columns,
                             int64_t prefetchingPanels) {
  SmallVector<Band> bands = getBands();
  for (const Band &band : bands)
    b.loop(b.number(0), b.number(band.count), "band", [&](Value group) {
      Value row = b.named(
          b.add(b.mul(group, b.number(band.rows)), b.number(band.first)),
          "row");
      std::optional<Share> share;
      if (&band == bands.begin() && prefetchingPanels != 0)
        share = {b.add(b.mul(panel, b.number(band.count)), group),
                 band.count * prefetchingPanels};
      emitMicroKernel(row, band.rows, panel, columns, share);
    });
}

void GemmLowering::run() {
  if (plan.m == 0 || plan.n == 0)
    return;
  overwrites = op.alwaysClears() && plan.k != 0;
  if (!overwrites)
    buildClearLoop(b, op);
  if (plan.k == 0)
    return;
  if (StoreOp clear = findWholeStore(op.getC(), op);
      clear && (matchPattern(clear.getValue(), m_PosZeroFloat()) ||
                isZeroInteger(clear.getValue()))) {
    overwrites = true;
    clear.erase();
  }
  loadLeft = packLeft(op, plan);
  panels = packRight(op, plan);
  if (plan.isBiased)
    buildCorrection();

  int64_t width = plan.getPanelWidth();
  int64_t whole = plan.n / width;
  if (whole != 0)
    b.loop(b.number(0), b.number(whole), "panel",
           [&](Value panel) { emitPanel(panel, width, whole); });
  if (plan.n % width != 0)
    emitPanel(b.i32(whole), plan.n % width, whole == 0 ? 1 : 0);
}

namespace {

struct LowerGemmPass : tile::impl::LowerGemmBase<LowerGemmPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (contains(kernel, llvm::IsaPred<GemmOp>) &&
          failed(requireShapes(kernel)))
        return signalPassFailure();
    // Each GEMM's prefetches end at the one before, so find them all first.
    SmallVector<std::pair<GemmOp, TripPrefetcher>> gemms;
    for (GemmOp op : collect<GemmOp>(getOperation())) {
      if (!hasContiguousRows(op.getC()) ||
          llvm::any_of(op.getMatrices(), [](Value matrix) {
            return getScope(matrix) == Scope::Global;
          })) {
        op.emitOpError("needs --tile-expand-collectives first");
        return signalPassFailure();
      }
      gemms.emplace_back(op, TripPrefetcher(op));
    }
    for (auto &[op, prefetcher] : gemms) {
      GemmLowering(op, prefetcher).run();
      op.erase();
    }
  }
};

} // namespace
