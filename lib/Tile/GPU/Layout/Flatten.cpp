//===- Flatten.cpp - Deal out a loop that no layout fits ------------------===//

#include "Layout/Flatten.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"
#include "Tile/IR/Names.h"

using namespace mlir;
using namespace mlir::tile;

/// A loop that keeps this share of its threads busy is left as it is.
constexpr double busyEnough = 0.9;
/// What a gain in that share must be, to pay for the divisions.
constexpr double leastGain = 1.1;

/// The most consecutive iterations that every access of `anchor` can move at
/// once.
static int64_t getWidestVector(const Anchor &anchor) {
  auto last = static_cast<int>(anchor.extents.size()) - 1;
  int64_t width = getAlignment(anchor.extents.back(), widestAccess);
  for (const AccessPattern &pattern : anchor.patterns)
    if (pattern.getContiguousDim())
      width = pattern.getVectorWidth(
          Layout(Digit{anchor.partition.size, last, width}), anchor.extents);
  return width;
}

static void flatten(ParallelOp loop, int64_t width, int64_t threads) {
  KernelBuilder b(loop);
  SmallVector<OpFoldResult> vectors = loop.getExtents();
  vectors.back() = b.number(loop.getStaticExtents().back() / width);
  int64_t count = llvm::product_of(loop.getStaticExtents()) / width;
  ParallelOp flat =
      b.parallel({b.number(count), b.number(width)}, [&](ValueRange at) {
        Value(at[0]).setLoc(withName(b.getLoc(), "vector"));
        SmallVector<Value> values = b.delinearize(at[0], vectors);
        values.back() = b.add(b.mul(values.back(), b.number(width)), at[1]);
        for (auto [coordinate, value] :
             llvm::zip(loop.getCoordinates(), values))
          coordinate.replaceAllUsesWith(b.named(
              b.resize(value, coordinate.getType()), getName(coordinate)));
        b.take(loop.getBody());
      });
  setLayout(flat, Layout(Digit{threads, 0, 1}));
  loop.erase();
}

void tile::flattenIfRagged(const Anchor &anchor, const Layout &layout) {
  auto loop = cast<ParallelOp>(anchor.op);
  auto last = static_cast<int>(anchor.extents.size()) - 1;
  if (last < 1 || !anchor.uses.empty() ||
      loop.getStaticExtents() != ArrayRef(anchor.extents) ||
      anchor.points > INT32_MAX ||
      !llvm::all_of(anchor.patterns, [&](const AccessPattern &pattern) {
        return pattern.isGlobal &&
               pattern.getContiguousDim().value_or(last) == last;
      }))
    return;

  auto threads = static_cast<double>(anchor.partition.size);
  double busy = anchor.points / threads;
  for (auto [dim, extent] : llvm::enumerate(anchor.extents))
    busy /= static_cast<double>(
        layout.getLocalExtent(static_cast<int>(dim), extent));
  auto getBusyShare = [&](int64_t width) {
    double trips = anchor.points / static_cast<double>(width) / threads;
    return trips / std::ceil(trips);
  };
  int64_t width = getWidestVector(anchor);
  while (getBusyShare(width) < busyEnough * getBusyShare(1))
    width /= 2;
  if (busy < busyEnough && getBusyShare(width) >= leastGain * busy)
    flatten(loop, width, anchor.partition.size);
}
