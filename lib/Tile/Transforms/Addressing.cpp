//===- Addressing.cpp - From indices to offsets in memory -----------------===//

#include "Tile/Transforms/Addressing.h"
#include "Tile/Analysis/LinearExpr.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Transforms/Swizzle.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::requireSizes(AccessOpInterface access) {
  if (!llvm::is_contained(getSizes(access.getBuffer()), OpFoldResult()) &&
      !llvm::is_contained(getDeclaredStrides(access.getBuffer()),
                          OpFoldResult()))
    return success();
  return access.emitOpError("needs --tile-resolve-signature first");
}

std::pair<Value, SmallVector<Value>> tile::locate(Emitter &b, Value region,
                                                  ValueRange at) {
  auto slice = region.getDefiningOp<SliceOp>();
  if (!slice)
    return {region, at};
  SmallVector<Value> indices(slice.getOrigin());
  for (auto [dim, index] : llvm::zip(slice.getDims(), at))
    indices[dim] = b.add(indices[dim], index);
  return {slice.getSource(), indices};
}

bool tile::hasContiguousRows(Value matrix) {
  auto slice = matrix.getDefiningOp<SliceOp>();
  return !slice ||
         slice.getDims().back() == slice.getSource().getType().getRank() - 1;
}

void tile::requireAlignment(BlockArgument tensor, int64_t bytes) {
  auto program = cast<func::FuncOp>(tensor.getOwner()->getParentOp());
  auto known =
      program.getArgAttrOfType<IntegerAttr>(tensor.getArgNumber(), attr::align);
  if (!known || known.getInt() < bytes)
    program.setArgAttr(tensor.getArgNumber(), attr::align,
                       Builder(program).getI64IntegerAttr(bytes));
}

SmallVector<OpFoldResult> tile::buildStrides(Emitter &b, Value buffer) {
  SmallVector<OpFoldResult> strides = getDeclaredStrides(buffer);
  if (!strides.empty())
    return strides;
  SmallVector<OpFoldResult> sizes = getSizes(buffer);
  strides.assign(sizes.size(), b.number(1));
  for (size_t dim = sizes.size(); dim > 1; --dim)
    strides[dim - 2] = getAsOpFoldResult(
        b.mul(b.resize(strides[dim - 1], b.getI64Type()), sizes[dim - 1]));
  return strides;
}

/// Whether the offset of every element of `type` fits 32 bits.
static bool hasSmallOffsets(MemRefType type) {
  BigInt last(0);
  for (auto [size, stride] :
       llvm::zip(type.getShape(), type.getStridesAndOffset().first)) {
    if (ShapedType::isDynamic(size) || ShapedType::isDynamic(stride))
      return false;
    last += BigInt(size) * abs(BigInt(stride));
  }
  return last <= INT32_MAX;
}

/// Splits an index into a value and a small positive constant. If the index is
/// in bounds, the value has not wrapped either.
static std::pair<Value, int64_t> splitConstant(Emitter &b, Value index) {
  auto getSmall = [](Value value) {
    int64_t constant = getConstantIntValue(value).value_or(0);
    return constant > 0 && constant < (1 << 16) ? constant : 0;
  };
  if (int64_t constant = getSmall(index))
    return {b.constant(index.getType(), 0), constant};
  auto sum = index.getDefiningOp<arith::AddIOp>();
  if (!sum)
    return {index, 0};
  if (int64_t constant = getSmall(sum.getRhs()))
    return {sum.getLhs(), constant};
  auto inner = sum.getRhs().getDefiningOp<arith::AddIOp>();
  if (int64_t constant = inner ? getSmall(inner.getRhs()) : 0)
    return {b.add(sum.getLhs(), inner.getLhs()), constant};
  return {index, 0};
}

Value tile::buildOffset(Emitter &b, Value buffer, ValueRange indices) {
  auto type = cast<MemRefType>(buffer.getType());
  if (type.getRank() == 1 && type.getLayout().isIdentity())
    return indices[0];
  Type width = b.getIntegerType(hasSmallOffsets(type) ? 32 : 64);
  Value offset = b.constant(width, 0);
  // Constants go last, so that neighbouring accesses share the rest.
  Value displacement = offset;
  for (auto [index, stride] :
       llvm::zip(applySwizzle(b, buffer, indices), buildStrides(b, buffer))) {
    auto [base, constant] = splitConstant(b, index);
    offset = b.add(offset, b.mul(b.resize(base, width), stride));
    displacement =
        b.add(displacement, b.mul(b.constant(width, constant), stride));
  }
  return b.add(offset, displacement);
}

Value tile::buildRead(Emitter &b, Value buffer, Value offset, int64_t lanes,
                      Value mask) {
  Type element = getValueType(buffer.getType());
  Type type = element.isInteger(1) ? b.getI8Type() : element;
  if (lanes != 0)
    type = VectorType::get(lanes, type);
  Value value = ReadOp::create(b, type, getStorage(buffer), offset, mask);
  return element.isInteger(1) ? b.convert(value, b.getI8Type(), element)
                              : value;
}

void tile::buildWrite(Emitter &b, Value value, Value buffer, Value offset,
                      Value mask) {
  if (getElementTypeOrSelf(value).isInteger(1))
    value = b.convert(value, b.getI1Type(), b.getI8Type());
  WriteOp::create(b, value, getStorage(buffer), offset, mask);
}
