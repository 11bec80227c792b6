//===- ExpandCopies.cpp - Write a copy as loops ---------------------------===//
//
// Before:                      After:
//   tile.copy %rows to %a        tile.parallel (%i, %j)
//                                  a[i, j] = Q[top + i, j]
//
// A copy reads before it writes. So where its two regions may overlap, it goes
// through a tile of its own, in batches if the regions have no static bound.
//
//===----------------------------------------------------------------------===//

#include "Expander.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"

using namespace mlir;
using namespace mlir::tile;

static ArrayRef<int64_t> getShape(Value region) {
  return cast<ShapedType>(region.getType()).getShape();
}

Value Expander::loadPadded(Value source, ValueRange at, Value padding) {
  Value value = access<LoadOp>(source, at);
  if (!padding)
    return value;
  IndexAnalysis analysis;
  auto [buffer, indices] = locate(b, source, at);
  Value isInBuffer = buildIsInsideBuffer(b, analysis, buffer, indices);
  if (!isInBuffer)
    return value;
  Value isInSlice = buildIsInsideSlice(b, analysis, source, at);
  return b.select(b.both(isInSlice, b.negate(isInBuffer)), padding, value);
}

void Expander::copy(Value source, Value dest, std::optional<Combiner> atomic,
                    Value padding) {
  SmallVector<OpFoldResult> extents =
      atomic ? getSizes(source) : getPaddedExtents(source, dest);
  forEach(extents, [&](ValueRange at) {
    Value value =
        b.convert(loadPadded(source, at, padding), getElementTypeOrSelf(source),
                  getElementTypeOrSelf(dest));
    if (atomic)
      access<AccumulateOp>(dest, at, *atomic, value);
    else
      access<StoreOp>(dest, at, value);
  });
}

/// How many elements to set aside for a move whose size is not a constant.
constexpr int64_t maxBatch = 1024;

/// The largest shape that `region` can have; dynamic where it has no bound.
static SmallVector<int64_t> getLargestShape(Value region) {
  SmallVector<int64_t> shape(getShape(region));
  auto slice = region.getDefiningOp<SliceOp>();
  if (!slice)
    return shape;
  IndexAnalysis analysis;
  for (auto [size, length, dim] :
       llvm::zip(shape, getSizes(region), slice.getDims())) {
    if (ShapedType::isStatic(size))
      continue;
    size = slice.getSource().getType().getDimSize(dim);
    Interval range =
        analysis.getRange(analysis.getModularExpr(cast<Value>(length)));
    if (Interval::of(cast<Value>(length).getType()).contains(range) &&
        range.max <= maxBatch)
      size = std::clamp<int64_t>(static_cast<int64_t>(range.max), 1,
                                 size > 0 ? size : maxBatch);
  }
  return shape;
}

/// Whether two regions are slices along the same dimensions of one buffer.
static bool areParallel(Value lhs, Value rhs) {
  auto first = lhs.getDefiningOp<SliceOp>();
  auto second = rhs.getDefiningOp<SliceOp>();
  return first && second && first.getSource() == second.getSource() &&
         first.getDims() == second.getDims();
}

/// Whether two regions of one storage are either the same or share nothing, as
/// two rows of a matrix are.
static bool areSameOrApart(Value lhs, Value rhs) {
  if (!areParallel(lhs, rhs))
    return lhs == rhs;
  auto first = lhs.getDefiningOp<SliceOp>();
  auto second = rhs.getDefiningOp<SliceOp>();
  IndexAnalysis analysis;
  bool isLevel = true;
  for (auto [dim, firstSize, secondSize] :
       llvm::zip(first.getDims(), getSizes(lhs), getSizes(rhs))) {
    LinearExpr shift = analysis.getExpr(second.getOrigin()[dim]) -
                       analysis.getExpr(first.getOrigin()[dim]);
    isLevel &= shift.isZero();
    for (const LinearExpr &distance : {shift, shift * BigInt(-1)})
      if (llvm::all_of(std::array{firstSize, secondSize}, [&](auto size) {
            return analysis.isNonNegative(distance - analysis.getExpr(size),
                                          second->getBlock());
          }))
        return true;
  }
  return isLevel;
}

/// `source`, or a copy of it if writing `dest` could change it.
Value Expander::detach(Value source, Value dest, Value padding) {
  if (getStorage(source) != getStorage(dest) || areSameOrApart(source, dest))
    return source;
  return copyAside(source, padding);
}

Value Expander::copyAside(Value source, Value padding) {
  SmallVector<int64_t> shape = getLargestShape(source);
  if (ShapedType::isDynamicShape(shape)) {
    emitError(b.getLoc()) << "cannot move a region of unbounded size within "
                          << describe(getStorage(source), "one tensor")
                          << "; go through a tile or another tensor";
    hasFailed = true;
    return source;
  }
  Value staged =
      b.alloc(shape, getElementTypeOrSelf(source),
              isPerThread ? Scope::Local : Scope::Fragment, "staged");
  if (ShapedType::isDynamicShape(getShape(source)))
    staged = SliceOp::create(
        b, source.getType(), staged, SmallVector<Value>(shape.size(), b.i32(0)),
        llvm::to_vector(llvm::seq<int64_t>(static_cast<int64_t>(shape.size()))),
        source.getDefiningOp<SliceOp>().getSizes());
  copy(source, staged, std::nullopt, padding);
  return staged;
}

/// The part of `whole` that starts `offset` along its dimension `dim`, and is
/// at most `length` long.
static SliceOp getBatch(KernelBuilder &b, SliceOp whole, unsigned dim,
                        Value offset, int64_t length) {
  SmallVector<Value> origin(whole.getOrigin());
  Value &start = origin[whole.getDims()[dim]];
  start = b.add(start, offset);
  SmallVector<OpFoldResult> extents = getSizes(whole);
  extents[dim] = b.min(b.sub(extents[dim], offset), b.number(length));
  auto [shape, sizes] = decomposeMixedValues(extents);
  return SliceOp::create(b, cast<ShapedType>(whole.getType()).clone(shape),
                         whole.getSource(), origin, whole.getDims(), sizes);
}

/// Moves one batch at a time along each dimension that has no bound. It starts
/// at the end that it moves towards, so no batch lands on one yet to be read.
void Expander::move(SliceOp source, SliceOp dest,
                    std::optional<Combiner> atomic, Value padding) {
  SmallVector<int64_t> shape = getLargestShape(source);
  auto *unbounded = llvm::find(shape, ShapedType::kDynamic);
  if (unbounded == shape.end())
    return copy(copyAside(source, padding), dest, atomic, padding);
  unsigned dim = unbounded - shape.begin();
  int64_t length = maxBatch;
  for (int64_t size : shape)
    length /= size > 0 ? size : 1;
  if (length == 0 || llvm::count(shape, ShapedType::kDynamic) > 1)
    length = 1;

  int64_t along = source.getDims()[dim];
  Value movesUp = b.less(source.getOrigin()[along], dest.getOrigin()[along]);
  Value count = b.ceilDiv(getSizes(source)[dim], b.number(length));
  b.loop(b.number(0), count, "batch", [&](Value trip) {
    Value fromEnd = b.sub(b.sub(count, b.number(1)), trip);
    Value offset = b.mul(b.select(movesUp, fromEnd, trip), b.number(length));
    SliceOp from = getBatch(b, source, dim, offset, length);
    move(from, getBatch(b, dest, dim, offset, length), atomic, padding);
  });
}

void Expander::expand(CopyOp op) {
  Value source = op.getSource();
  Value dest = op.getDest();
  if (areParallel(source, dest) && !areSameOrApart(source, dest) &&
      source.getType() == dest.getType())
    return move(source.getDefiningOp<SliceOp>(), dest.getDefiningOp<SliceOp>(),
                op.getAtomic(), op.getPadding());
  copy(detach(source, dest, op.getPadding()), dest, op.getAtomic(),
       op.getPadding());
}
