//===- GemmPrefetch.cpp - Fetch the next tiles during a GEMM --------------===//

#include "Gemm/Gemm.h"
#include "Machine.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Lanes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Recompute.h"

using namespace mlir;
using namespace mlir::tile;

/// More than this in one place would stall on the core's fill buffers.
constexpr int64_t maxLinesPerStep = 4;

TripPrefetcher::TripPrefetcher(GemmOp op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (!loop)
    return;
  KernelBuilder b(op);
  for (Operation *earlier = op->getPrevNode(); earlier && !isa<GemmOp>(earlier);
       earlier = earlier->getPrevNode())
    if (auto copy = dyn_cast<ParallelOp>(earlier))
      for (LoadOp load : collect<LoadOp>(copy))
        add(b, load, copy, loop);
}

/// Whether `values` can be computed anywhere in `scope` from the counters of
/// `loops` and what is outside it.
static bool arePredictable(ValueRange values, Operation *scope,
                           ArrayRef<Operation *> loops) {
  SmallVector<Value> counters;
  for (Operation *loop : loops)
    llvm::copy_if(
        loop->getRegion(0).getArguments(), std::back_inserter(counters),
        [](Value value) { return getCounterBounds(value).has_value(); });
  return llvm::all_of(values, [&](Value value) {
    return canRecompute(value, scope, counters);
  });
}

void TripPrefetcher::add(KernelBuilder &b, LoadOp load, ParallelOp copy,
                         scf::ForOp loop) {
  ArrayRef<int64_t> extents = copy.getStaticExtents();
  Value tensor = load.getBuffer();
  if (getScope(tensor) != Scope::Global || extents.size() != 2 ||
      ShapedType::isDynamicShape(extents) || llvm::is_contained(extents, 0) ||
      !isDefinedOutside(tensor, loop) ||
      Lanes(copy.getCoordinates()[1], Lanes::unaligned).getPattern(load) !=
          LanePattern::Contiguous ||
      Lanes(copy.getCoordinates()[0], Lanes::unaligned).getPattern(load) ==
          LanePattern::Uniform ||
      !arePredictable(load.getIndices(), loop, {copy, loop}))
    return;

  Value trip = loop.getInductionVar();
  IRMapping after;
  after.map(trip, b.add(trip, loop.getStep()));
  // After the last trip, this core most likely runs the next block.
  Operation *scope = loop;
  if (auto kernel = loop->getParentOfType<KernelOp>();
      arePredictable(load.getIndices(), kernel, {copy, loop, kernel})) {
    scope = kernel;
    Value goesOn = b.less(after.lookup(trip), loop.getUpperBound());
    Value block = kernel.getCoordinates()[0];
    after.map(trip, b.select(goesOn, after.lookup(trip), loop.getLowerBound()));
    after.map(block, b.select(goesOn, block, b.add(block, b.number(1))));
  }

  int64_t bytes = getElementBytes(tensor.getType());
  auto getRowStart = [&](int64_t row) {
    IRMapping next = after;
    for (auto [dim, at] : llvm::enumerate(copy.getCoordinates()))
      next.map(at, b.constant(at.getType(), dim == 0 ? row : 0));
    Value offset =
        buildOffset(b, tensor, recomputeAll(b, load.getIndices(), scope, next));
    return b.mul(b.resize(offset, b.getI64Type()), b.number(bytes));
  };
  Value start = b.named(getRowStart(0), "next");
  regions.push_back({getStorage(tensor), start,
                     b.named(b.sub(getRowStart(1), start), "pitch"), extents[0],
                     extents[1] * bytes});
}

/// A micro-kernel walks down a few columns of lines, a row in each step, so
/// that its loop needs only an addition for each.
std::function<void(KernelBuilder &, Value)>
TripPrefetcher::getShare(KernelBuilder &b, Value number, int64_t total,
                         int64_t steps) const {
  SmallVector<Rows> columns;
  for (const Rows &rows : regions) {
    // A row need not start on a line, so its last byte may lie in one more.
    int64_t lines = llvm::divideCeilSigned(rows.bytes, cacheLine) + 1;
    int64_t all = llvm::divideCeilSigned(rows.count, steps) * lines;
    int64_t share =
        std::min(llvm::divideCeilSigned(all, total), maxLinesPerStep);
    for (int64_t part = 0; part < share; ++part) {
      Value column =
          b.min(b.add(b.mul(number, b.number(share)), b.number(part)),
                b.number(all - 1));
      Value row = b.mul(b.div(column, b.number(lines)), b.number(steps));
      Value byte =
          b.min(b.mul(b.rem(column, b.number(lines)), b.number(cacheLine)),
                b.number(rows.bytes - 1));
      columns.push_back(rows);
      columns.back().start = b.named(
          b.add(b.add(rows.start, b.mul(row, rows.pitch)), byte), "ahead");
    }
  }
  return [columns, steps](KernelBuilder &b, Value step) {
    for (const Rows &column : columns) {
      Value row =
          column.count < steps ? b.min(step, b.number(column.count - 1)) : step;
      PrefetchOp::create(b, column.tensor,
                         b.add(column.start, b.mul(row, column.pitch)),
                         /*locality=*/3);
    }
  };
}
