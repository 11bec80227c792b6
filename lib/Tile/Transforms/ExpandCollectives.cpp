//===- ExpandCollectives.cpp - Write tile ops as loops --------------------===//

#include "Expander.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Accumulators.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDCOLLECTIVES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static ShapedType getShapedType(Value region) {
  return cast<ShapedType>(region.getType());
}

void Expander::forEach(ArrayRef<OpFoldResult> extents,
                       function_ref<void(ValueRange)> body) {
  if (isPerThread && extents.empty())
    return body({});
  ParallelOp loop = b.forEach(extents, body);
  if (isPerThread)
    serialize(loop);
}

void Expander::guardAccesses() {
  for (auto [op, isInside] : sliceChecks)
    guard(op, isInside);
  for (AccessOpInterface op : tileAccesses) {
    IndexAnalysis analysis;
    if (SmallVector<Value> checks = buildBoundsChecks(analysis, op);
        !checks.empty())
      guardAccess(op, checks);
  }
}

Value Expander::allocLike(Value region, Type element) {
  StringRef name = getName(getStorage(region));
  return b.alloc(getShapedType(region).getShape(), element,
                 isPerThread ? Scope::Local : Scope::Fragment,
                 name + (name.empty() ? "staged" : "_staged"));
}

void Expander::fill(Value dest, Value value) {
  forEach(getSizes(dest),
          [&](ValueRange at) { access<StoreOp>(dest, at, value); });
}

void Expander::copy(Value source, Value dest, std::optional<Combiner> atomic) {
  // A plain copy pads a destination of constant size with zeros.
  SmallVector<OpFoldResult> extents = getSizes(source);
  for (auto [extent, size] : llvm::zip(extents, getShapedType(dest).getShape()))
    if (!atomic && ShapedType::isStatic(size))
      extent = b.number(size);
  forEach(extents, [&](ValueRange at) {
    Value value = load(source, at, getElementTypeOrSelf(dest));
    if (atomic)
      access<AtomicOp>(dest, at, *atomic, value);
    else
      access<StoreOp>(dest, at, value);
  });
}

/// How many elements to set aside for a move whose size is not a constant.
constexpr int64_t maxPiece = 1024;

/// The largest shape that `region` can have; dynamic where it has no bound.
static SmallVector<int64_t> getLargestShape(Value region) {
  SmallVector<int64_t> shape(getShapedType(region).getShape());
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
        range.max <= maxPiece)
      size = std::clamp<int64_t>(static_cast<int64_t>(range.max), 1,
                                 size > 0 ? size : maxPiece);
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
Value Expander::detach(Value source, Value dest) {
  if (getStorage(source) != getStorage(dest) || areSameOrApart(source, dest))
    return source;
  return copyAside(source);
}

Value Expander::copyAside(Value source) {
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
  if (!getShapedType(source).hasStaticShape())
    staged = SliceOp::create(
        b, source.getType(), staged, SmallVector<Value>(shape.size(), b.i32(0)),
        llvm::to_vector(llvm::seq<int64_t>(getShapedType(source).getRank())),
        source.getDefiningOp<SliceOp>().getSizes());
  copy(source, staged);
  return staged;
}

/// The part of `whole` that starts `offset` along its dimension `dim`, and is
/// at most `length` long.
static SliceOp getPiece(KernelBuilder &b, SliceOp whole, unsigned dim,
                        Value offset, int64_t length) {
  SmallVector<Value> origin(whole.getOrigin());
  Value &start = origin[whole.getDims()[dim]];
  start = b.add(start, offset);
  SmallVector<OpFoldResult> extents = getSizes(whole);
  extents[dim] = b.min(b.sub(extents[dim], offset), b.number(length));
  auto [shape, sizes] = decomposeMixedValues(extents);
  return SliceOp::create(b, getShapedType(whole).clone(shape),
                         whole.getSource(), origin, whole.getDims(), sizes);
}

/// Moves one piece at a time along each dimension that has no bound. It starts
/// at the end that it moves towards, so no piece lands on one yet to be read.
void Expander::move(SliceOp source, SliceOp dest,
                    std::optional<Combiner> atomic) {
  SmallVector<int64_t> shape = getLargestShape(source);
  auto *unbounded = llvm::find(shape, ShapedType::kDynamic);
  if (unbounded == shape.end())
    return copy(copyAside(source), dest, atomic);
  unsigned dim = unbounded - shape.begin();
  int64_t length = maxPiece;
  for (int64_t size : shape)
    length /= size > 0 ? size : 1;
  if (length == 0 || llvm::count(shape, ShapedType::kDynamic) > 1)
    length = 1;

  int64_t along = source.getDims()[dim];
  Value movesUp = b.less(source.getOrigin()[along], dest.getOrigin()[along]);
  Value count = b.ceilDiv(getSizes(source)[dim], b.number(length));
  b.loop(b.number(0), count, "piece", [&](Value trip) {
    Value fromEnd = b.sub(b.sub(count, b.number(1)), trip);
    Value offset = b.mul(b.select(movesUp, fromEnd, trip), b.number(length));
    SliceOp from = getPiece(b, source, dim, offset, length);
    move(from, getPiece(b, dest, dim, offset, length), atomic);
  });
}

void Expander::expand(CopyOp op) {
  Value source = op.getSource();
  Value dest = op.getDest();
  if (areParallel(source, dest) && !areSameOrApart(source, dest) &&
      source.getType() == dest.getType())
    return move(source.getDefiningOp<SliceOp>(), dest.getDefiningOp<SliceOp>(),
                op.getAtomic());
  copy(detach(source, dest), dest, op.getAtomic());
}

bool Expander::isInsideTile(Value region) {
  if (getScope(region) == Scope::Global)
    return false;
  auto slice = region.getDefiningOp<SliceOp>();
  if (!slice)
    return true;
  IndexAnalysis analysis;
  SmallVector<int64_t> spans(slice.getOrigin().size(), 1);
  for (auto [dim, span] :
       llvm::zip(slice.getDims(), getShapedType(region).getShape()))
    spans[dim] = span;
  return llvm::all_of(
      llvm::zip(slice.getOrigin(), spans,
                slice.getSource().getType().getShape()),
      [&](const auto &entry) {
        auto [origin, span, size] = entry;
        LinearExpr start = analysis.getExpr(origin);
        return analysis.isNonNegative(start, slice->getBlock()) &&
               analysis.isNonNegative(LinearExpr(size - span) - start,
                                      slice->getBlock());
      });
}

/// The plain loops, for one thread's product.
void Expander::multiply(GemmOp op) {
  Type result = getElementTypeOrSelf(op.getC());
  Type element = getAccumulatorType(Combiner::Add,
                                    getElementTypeOrSelf(op.getA()), result);
  OpFoldResult depth = getSizes(op.getA())[op.getTransposeA() ? 0 : 1];
  forEach(getSizes(op.getC()), [&](ValueRange at) {
    Value total = op.getC();
    ValueRange place = at;
    if (element != result) {
      total = b.alloc({}, element, Scope::Local, "total");
      place = {};
      b.store(load(op.getC(), at, element), total);
    }
    b.loop(b.number(0), depth, "k", [&](Value k) {
      auto factor = [&](Value matrix, Value row, Value column, bool transpose) {
        return transpose ? load(matrix, {column, row}, element)
                         : load(matrix, {row, column}, element);
      };
      Value lhs = factor(op.getA(), at[0], k, op.getTransposeA());
      Value rhs = factor(op.getB(), k, at[1], op.getTransposeB());
      Value product = b.product(lhs, rhs);
      Value sum = b.combine(Combiner::Add, element, load(total, place, element),
                            product);
      access<StoreOp>(total, place, sum);
    });
    if (element != result)
      access<StoreOp>(op.getC(), at, load(total, place, result));
  });
}

void Expander::expand(GemmOp op) {
  if (isPerThread || op->getParentOfType<ParallelOp>())
    return multiply(op);
  Value c = op.getC();
  auto stage = [&](Value region, bool isNeeded) {
    if (!isNeeded && isInsideTile(region))
      return region;
    Value tile = allocLike(region, getElementTypeOrSelf(region));
    copy(region, tile);
    return tile;
  };
  IRMapping staged;
  for (Value factor : {op.getA(), op.getB()})
    if (!staged.contains(factor))
      staged.map(factor, stage(factor, getStorage(factor) == getStorage(c)));
  Value sum = stage(c, !hasContiguousRows(c));
  cast<GemmOp>(b.clone(*op, staged)).getCMutable().assign(sum);
  if (sum != c)
    copy(sum, c);
}

namespace {

struct ExpandCollectivesPass
    : tile::impl::ExpandCollectivesBase<ExpandCollectivesPass> {
  void runOnOperation() override {
    if (contains(getOperation(), [](Operation *op) {
          return isa<CopyOp, FillOp, ReduceOp, ScanOp, GemmOp>(op) &&
                 failed(requireShapes(op));
        }))
      return signalPassFailure();
    getOperation().walk([&](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case<CopyOp, FillOp, ReduceOp, ScanOp, GemmOp>([&](auto collective) {
            Expander expander(collective);
            expander.expand(collective);
            expander.guardAccesses();
            collective.erase();
            if (expander.hasFailed)
              signalPassFailure();
          });
    });
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      eraseDeadOps(kernel);
  }
};

} // namespace
