//===- Reductions.cpp - Combine partial results across threads ------------===//

#include "Distribute/Reductions.h"
#include "Layout/LayoutCode.h"
#include "Layout/Staging.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/WarpReductions.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Reductions.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Recompute.h"

using namespace mlir;
using namespace mlir::tile;

/// Redirects `update` to a new fragment that starts at the identity.
static Value buildPartial(KernelBuilder &b, AccumulateOp update,
                          ArrayRef<int64_t> shape, ParallelOp *fill = nullptr) {
  Type element = getElementTypeOrSelf(update.getBuffer());
  Value partial = b.alloc(shape, element, Scope::Fragment,
                          describe(update.getBuffer(), "sum") + "_part");
  ParallelOp loop = b.forEach(getSizes(partial), [&](ValueRange at) {
    b.store(b.identity(update.getCombiner(), element), partial, at);
  });
  if (fill)
    *fill = loop;
  update.getBufferMutable().set(partial);
  return partial;
}

/// The dimensions of `loop` that choose the element of a reduction, if others
/// only add to it and the choice can be made again after the loop.
static std::optional<SmallVector<int>> getKeptDims(const FragmentUse &use,
                                                   ParallelOp loop) {
  auto update = cast<AccumulateOp>(use.op);
  SmallVector<int> kept;
  SmallVector<Value> coordinates;
  bool isShared = false;
  for (auto [dim, extent] : llvm::enumerate(loop.getStaticExtents())) {
    if (extent <= 0)
      return std::nullopt;
    isShared |= extent > 1 && !use.follows(static_cast<int>(dim));
    if (use.follows(static_cast<int>(dim))) {
      if (use.getDivisor(static_cast<int>(dim)) != 1)
        return std::nullopt;
      kept.push_back(static_cast<int>(dim));
      coordinates.push_back(loop.getCoordinates()[dim]);
    }
  }
  // Under a condition, the element might lie outside the tile.
  IndexAnalysis analysis;
  bool isInside =
      update->getParentOp() == loop ||
      llvm::all_of(
          llvm::zip(update.getIndices(),
                    update.getBuffer().getType().getShape()),
          [&](const auto &entry) {
            return Interval{BigInt(0), BigInt(std::get<1>(entry) - 1)}.contains(
                analysis.getRange(std::get<0>(entry)));
          });
  if (!isShared || !isInside ||
      !llvm::all_of(update.getIndices(), [&](Value index) {
        return canRepeat(index, loop, coordinates);
      }))
    return std::nullopt;
  return kept;
}

static void gather(AccumulateOp update, ParallelOp loop, ArrayRef<int> kept,
                   bool isAlone) {
  Value tile = update.getBuffer();
  SmallVector<Value> indices(update.getIndices());
  SmallVector<int64_t> shape;
  SmallVector<Value> coordinates;
  for (int dim : kept) {
    shape.push_back(loop.getStaticExtents()[dim]);
    coordinates.push_back(loop.getCoordinates()[dim]);
  }
  KernelBuilder b(loop);
  Value partial = buildPartial(b, update, shape);
  update.getIndicesMutable().assign(coordinates);
  b.setInsertionPointAfter(loop);
  b.forEach(getSizes(partial), [&](ValueRange at) {
    IRMapping mapping;
    for (auto [from, to] : llvm::zip(coordinates, at))
      mapping.map(from, b.resize(to, from.getType()));
    for (Value &index : indices)
      index = recompute(b, index, loop, mapping);
    Value part = b.load(partial, at);
    if (isAlone)
      b.store(b.combine(update.getCombiner(), getElementTypeOrSelf(tile),
                        b.load(tile, indices), part),
              tile, indices);
    else
      b.accumulate(update.getCombiner(), part, tile, indices);
  });
}

void tile::gatherReductions(KernelOp kernel, DenseSet<Operation *> &done) {
  Uniformity uniformity(kernel);
  for (AccumulateOp update : collect<AccumulateOp>(kernel)) {
    auto loop = update->getParentOfType<ParallelOp>();
    if (!loop || getScope(update.getBuffer()) != Scope::Shared ||
        !isReductionOver(update, loop) || !done.insert(update).second ||
        llvm::any_of(update.getIndices(),
                     [&](Value index) { return uniformity.isVarying(index); }))
      continue;
    IndexAnalysis analysis;
    // Another partition may be adding to the tile at the same time.
    if (std::optional<SmallVector<int>> kept = getKeptDims(
            FragmentUse(getAccesses(update)[0], loop, analysis), loop))
      gather(update, loop, *kept, !uniformity.isDivergent(loop->getBlock()));
  }
}

/// `dest = combine(dest, parts[group])` over the groups, which run along
/// dimension `groupDim` of `parts`.
static void buildMerge(KernelBuilder &b, Combiner combiner, Value parts,
                       unsigned groupDim, Value dest) {
  ParallelOp merge = b.forEach(getSizes(dest), [&](ValueRange at) {
    scf::ForOp groups = b.loop(
        b.number(0), getSizes(parts)[groupDim], "group", [&](Value group) {
          SmallVector<Value> place(at);
          place.insert(place.begin() + groupDim, group);
          b.store(b.combine(combiner, getElementTypeOrSelf(dest),
                            b.load(dest, at), b.load(parts, place)),
                  dest, at);
        });
    if (getTripCount(groups) <= warpSize)
      groups->setAttr(attr::unroll, b.getUnitAttr());
  });
  setLayout(merge, getLayout(dest.getDefiningOp()));
}

/// The digits of `layout`, cut so that each either stays on one result of `use`
/// or always moves to another.
static SmallVector<Digit> splitAtDivisors(const Layout &layout,
                                          const FragmentUse &use) {
  SmallVector<int64_t> cuts;
  int64_t below = 1;
  for (const Digit &digit : layout.getDigits()) {
    if (!digit.isReplicated() && use.follows(digit.dim) &&
        use.getDivisor(digit.dim) % digit.stride == 0)
      cuts.push_back(below * (use.getDivisor(digit.dim) / digit.stride));
    below *= digit.size;
  }
  return layout.split(cuts);
}

void tile::reduceAcrossWarps(ParallelOp loop, const FragmentUse &use) {
  auto update = cast<AccumulateOp>(use.op);
  Value dest = update.getBuffer();
  SmallVector<int64_t> shape(update.getBuffer().getType().getShape());
  // A few results are read in one piece each; many, by neighbouring lanes.
  unsigned groupDim = llvm::product_of(shape) < warpSize ? shape.size() : 0;
  auto rank = static_cast<int>(use.loopRank);

  // The group is one more dimension of the loop, made of the far digits.
  KernelBuilder b(update);
  Value group = b.i32(0);
  int64_t groups = 1;
  SmallVector<Digit> digits;
  int64_t below = 1;
  for (Digit digit : splitAtDivisors(getLayout(loop).getValue(), use)) {
    int64_t above = below * digit.size;
    if (!digit.isReplicated() && digit.stride < use.getDivisor(digit.dim)) {
      int64_t lanes = warpSize % below == 0
                          ? getAlignment(digit.size, warpSize / below)
                          : 1;
      digits.push_back({lanes, digit.dim, digit.stride});
      Value coordinate =
          b.resize(loop.getCoordinates()[digit.dim], b.getI32Type());
      Value place = b.div(coordinate, b.number(digit.stride * lanes));
      digit = {digit.size / lanes, rank, groups};
      group = b.add(
          group, b.mul(b.rem(place, b.number(digit.size)), b.number(groups)));
      groups *= digit.size;
    }
    digits.push_back(digit);
    below = above;
  }
  if (groups == 1)
    return;
  FragmentUse grouped = use;
  grouped.loopRank = rank + 1;
  grouped.forms.insert(grouped.forms.begin() + groupDim, IndexForm())->dim =
      rank;
  Layout layout = *grouped.inferFragmentLayout(Layout(digits));
  shape.insert(shape.begin() + groupDim, groups);
  SmallVector<Value> indices(update.getIndices());
  indices.insert(indices.begin() + groupDim, group);
  update.getIndicesMutable().assign(indices);

  b.setInsertionPoint(loop);
  ParallelOp fill;
  Value partial = buildPartial(b, update, shape, &fill);
  b.setInsertionPointAfter(loop);
  Value parts = b.alloc(shape, getElementTypeOrSelf(dest), Scope::Shared,
                        describe(dest, "sum") + "_parts");
  for (Operation *op : {partial.getDefiningOp(), fill.getOperation(),
                        buildCopy(b, partial, parts).getOperation()})
    setLayout(op, layout);
  buildMerge(b, update.getCombiner(), parts, groupDim, dest);
}

/// Emits `body` for the indices of each element of a thread's local tile.
static void forEachElement(KernelBuilder &b, Value local,
                           function_ref<void(ValueRange)> body,
                           SmallVector<Value> at = {}) {
  ArrayRef<int64_t> shape = cast<MemRefType>(local.getType()).getShape();
  if (at.size() == shape.size())
    return body(at);
  unrolled(b, shape[at.size()], "r", [&](Value index) {
    SmallVector<Value> longer(at);
    longer.push_back(index);
    forEachElement(b, local, body, longer);
  });
}

void tile::reduceAcrossLanes(ParallelOp loop, AccumulateOp update, Value local,
                             Value rank) {
  auto movesAt = [](const Layout &layout, int64_t lane) {
    return llvm::any_of(layout.getDigits(), [&](const Digit &digit) {
      return !digit.isReplicated() &&
             layout.getThreadOffset(digit.dim, lane) != 0;
    });
  };
  Layout layout = getLayout(loop).getValue();
  int64_t lanes = 0;
  for (int64_t bit = 1;
       bit < warpSize && layout.getThreadCount() % (2 * bit) == 0; bit *= 2)
    if (movesAt(layout, bit) &&
        !movesAt(getFragmentLayout(update.getBuffer()), bit))
      lanes |= bit;
  if (lanes == 0)
    return;

  KernelBuilder b(loop);
  Combiner combiner = update.getCombiner();
  Type element = getElementTypeOrSelf(local);
  // The old value must count once, where that makes a difference.
  if (combiner == Combiner::Add || combiner == Combiner::Xor) {
    Value isFirst =
        b.equal(b.binary<arith::AndIOp>(rank, b.number(lanes)), b.number(0));
    forEachElement(b, local, [&](ValueRange at) {
      Value old = b.load(local, at);
      b.store(b.select(isFirst, old, b.identity(combiner, element)), local, at);
    });
  }
  b.setInsertionPointAfter(loop);
  forEachElement(b, local, [&](ValueRange at) {
    reduceElementAcrossLanes(b, combiner, local, at, lanes);
  });
}
