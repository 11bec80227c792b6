//===- BufferOps.cpp - Storage and element access -------------------------===//

#include "Tile/IR/Buffers.h"
#include "Tile/IR/Limits.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyInFunction(Operation *op) {
  if (isa<func::FuncOp>(op->getParentOp()))
    return success();
  return op->emitOpError("must stand directly in a function, outside kernels");
}

/// Checks that `values` has one entry for each `?` in `entries`.
static LogicalResult verifyDynamicCount(Operation *op, StringRef what,
                                        ArrayRef<int64_t> entries,
                                        ValueRange values) {
  size_t expected = llvm::count_if(entries, ShapedType::isDynamic);
  if (expected == values.size())
    return success();
  return op->emitOpError("expects ")
         << expected << " dynamic " << what << ", but got " << values.size();
}

template <typename Op>
static LogicalResult verifySizesAndStrides(Op op, MemRefType type) {
  auto layout = dyn_cast<StridedLayoutAttr>(type.getLayout());
  if (failed(verifyDynamicCount(op, "sizes", type.getShape(), op.getSizes())))
    return failure();
  return verifyDynamicCount(op, "strides",
                            layout ? layout.getStrides() : ArrayRef<int64_t>(),
                            op.getStrides());
}

/// The bits in a static shape, or nothing if they overflow.
static std::optional<int64_t> getBitCount(MemRefType type) {
  std::optional<int64_t> bits = getElementBits(type);
  for (int64_t size : type.getShape())
    bits = bits ? llvm::checkedMul(*bits, size) : std::nullopt;
  return bits;
}

LogicalResult SymbolOp::verify() { return verifyInFunction(*this); }

LogicalResult BindOp::verify() {
  if (failed(verifyInFunction(*this)))
    return failure();
  if (!isa<BlockArgument>(getTensor()))
    return emitOpError("expects an argument of the function");
  if (llvm::count_if(getTensor().getUsers(), llvm::IsaPred<BindOp>) > 1)
    return emitOpError("binds ")
           << describe(getTensor(), "a tensor") << " twice";
  return verifySizesAndStrides(*this, getTensor().getType());
}

LogicalResult TensorAtOp::verify() {
  if (getScope(getType()) != Scope::Global)
    return emitOpError("expects a global tensor, but got ") << getType();
  return verifySizesAndStrides(*this, getType());
}

LogicalResult AllocDynamicOp::verify() {
  MemRefType type = getType();
  if (getScope(type) != Scope::Shared || getSwizzle(type) ||
      type.hasStaticShape() || !type.getLayout().isIdentity())
    return emitOpError("expects a row-major shared tile of dynamic shape, but "
                       "got ")
           << type;
  return verifyDynamicCount(*this, "sizes", type.getShape(), getSizes());
}

LogicalResult EmptyOp::verify() {
  if (failed(verifyInFunction(*this)))
    return failure();
  if (getScope(getType()) != Scope::Global ||
      !getType().getLayout().isIdentity())
    return emitOpError("expects a row-major global tensor, but got ")
           << getType();
  return verifyDynamicCount(*this, "sizes", getType().getShape(), getSizes());
}

/// A swizzle permutes the columns within each group of `width * phases`, so a
/// row must be whole groups.
static LogicalResult verifySwizzle(AllocOp tile) {
  SwizzleAttr swizzle = getSwizzle(tile.getType());
  if (!swizzle)
    return success();
  ArrayRef<int64_t> shape = tile.getType().getShape();
  int64_t group = swizzle.getValue().getPeriod();
  if (shape.size() >= 2 && shape.back() % group == 0)
    return success();
  return tile.emitOpError("expects rows of a multiple of ")
         << group << " elements for its swizzle, but " << describe(tile, "it")
         << " is " << formatShape(shape);
}

static LogicalResult verifyPlace(AllocOp tile) {
  std::optional<uint32_t> offset = tile.getOffset();
  if (!offset)
    return tile.getArray() ? tile.emitOpError("expects an offset in its array")
                           : success();
  if (getScope(tile.getType()) != Scope::Shared)
    return tile.emitOpError("can give an offset only to a shared tile");
  if (unsigned bytes = getElementBytes(tile.getType()); *offset % bytes != 0)
    return tile.emitOpError("expects an offset that is a multiple of ")
           << bytes << " bytes, but got " << *offset;
  return success();
}

LogicalResult AllocOp::verify() {
  MemRefType type = getType();
  if (getScope(type) == Scope::Global || !type.hasStaticShape() ||
      !type.getLayout().isIdentity())
    return emitOpError("expects a row-major shared, fragment or local tile of "
                       "static shape, but got ")
           << type;
  if (getBitCount(type).value_or(INT64_MAX) / getElementBits(type) >
      limits::tileBytes / getElementBytes(type))
    return emitOpError("expects a tile of at most 1 GiB, but ")
           << describe(*this, "it") << " is " << formatShape(type.getShape());
  if (getLayoutAttr() && getScope(type) != Scope::Fragment)
    return emitOpError("expects a layout only on a fragment, but ")
           << describe(*this, "it") << " is " << stringifyScope(getScope(type));
  return failure(failed(verifyLayoutRank(*this, type.getRank())) ||
                 failed(verifySwizzle(*this)) || failed(verifyPlace(*this)));
}

LogicalResult ViewOp::verify() {
  MemRefType source = getSource().getType();
  MemRefType result = getType();
  if (!source.getLayout().isIdentity() || !result.getLayout().isIdentity())
    return emitOpError("expects contiguous buffers");
  if (getSwizzle(source) || getSwizzle(result))
    return emitOpError("cannot reshape a swizzled tile");
  if (getScope(source) != getScope(result))
    return emitOpError("cannot change a buffer's scope");
  if (source.hasStaticShape() && result.hasStaticShape() &&
      getBitCount(source) != getBitCount(result))
    return emitOpError("expects the same number of bytes, but ")
           << describe(getSource(), "the source") << " is "
           << formatShape(source.getShape()) << " "
           << getDtypeName(source.getElementType()) << " and the view is "
           << formatShape(result.getShape()) << " "
           << getDtypeName(result.getElementType());
  // Lowering holds a shared tile of run-time shape as a view.
  if (!llvm::is_contained({Scope::Global, Scope::Shared}, getScope(result)) &&
      !result.hasStaticShape())
    return emitOpError("expects a static shape for the view of a tile");
  return verifyDynamicCount(*this, "sizes", result.getShape(), getSizes());
}

OpFoldResult ViewOp::fold(FoldAdaptor) {
  if (getType() == getSource().getType() && getType().hasStaticShape())
    return getSource();
  auto inner = getSource().getDefiningOp<ViewOp>();
  if (!inner)
    return {};
  getSourceMutable().assign(inner.getSource());
  return getResult();
}

LogicalResult tile::verifyIndexCount(Operation *op, Value buffer,
                                     size_t count) {
  size_t rank = cast<MemRefType>(buffer.getType()).getRank();
  if (count == rank)
    return success();
  return op->emitOpError("expects one index for each dimension, but ")
         << describe(buffer, "the buffer") << " has rank " << rank
         << " and got " << count;
}

LogicalResult SliceOp::verify() {
  MemRefType source = getSource().getType();
  if (failed(verifyIndexCount(*this, getSource(), getOrigin().size())))
    return failure();
  if (source.getElementType() != getType().getElementType())
    return emitOpError("cannot change the element type");
  int64_t previous = -1;
  for (int64_t dim : getDims())
    if (std::exchange(previous, dim) >= dim || dim >= source.getRank())
      return emitOpError("expects ascending dimensions of the buffer, but got ")
             << getDims();
  if (getDims().size() != getType().getShape().size())
    return emitOpError("expects one of dims for each dimension of the slice");
  return verifyDynamicCount(*this, "sizes", getType().getShape(), getSizes());
}

//===----------------------------------------------------------------------===//
// Element access
//===----------------------------------------------------------------------===//

/// Whether a constant index lies outside the global tensor that `op` accesses.
static bool isOutsideTensor(AccessOpInterface op) {
  auto type = cast<MemRefType>(op.getBuffer().getType());
  if (getScope(type) != Scope::Global)
    return false;
  return llvm::any_of(
      llvm::zip(op.getIndices(), type.getShape()), [](const auto &entry) {
        auto [index, size] = entry;
        std::optional<int64_t> at = getConstantIntValue(index);
        return at && (*at < 0 || (ShapedType::isStatic(size) && *at >= size));
      });
}

LogicalResult LoadOp::verify() {
  return verifyIndexCount(*this, getBuffer(), getIndices().size());
}

OpFoldResult LoadOp::fold(FoldAdaptor) {
  if (isOutsideTensor(*this))
    return Builder(getContext()).getZeroAttr(getType());
  return {};
}

LogicalResult StoreOp::verify() {
  return verifyIndexCount(*this, getBuffer(), getIndices().size());
}

LogicalResult StoreOp::canonicalize(StoreOp op, PatternRewriter &rewriter) {
  if (!isOutsideTensor(op))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

Synchronization AtomicOp::getSynchronization() {
  return getOrder() == MemoryOrder::Relaxed ? Synchronization()
                                            : Synchronization::signal();
}

LogicalResult AtomicOp::verify() {
  if (failed(verifyCombiner(*this, getCombiner(),
                            getElementTypeOrSelf(getBuffer()))))
    return failure();
  return verifyIndexCount(*this, getBuffer(), getIndices().size());
}
