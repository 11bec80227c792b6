//===- Addressing.cpp - From indices to offsets in memory -----------------===//

#include "Tile/Utils/Addressing.h"
#include "Tile/Analysis/LinearExpr.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Swizzle.h"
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

std::pair<Value, SmallVector<Value>> tile::locate(KernelBuilder &b,
                                                  Value region, ValueRange at) {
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

SmallVector<OpFoldResult> tile::buildStrides(KernelBuilder &b, Value buffer) {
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

/// Whether `value` is a small constant that is not negative, or will be one
/// once a GPU's compiler has unrolled an innermost loop.
static bool isDisplacement(Value value) {
  constexpr int64_t limit = 1 << 16;
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant > 0 && *constant < limit;
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop->hasAttr(attr::unroll) &&
         TargetAttr::lookup(loop).isGPU() &&
         loop.getOps<scf::ForOp>().empty() &&
         isZeroInteger(loop.getLowerBound()) &&
         getConstantIntValue(loop.getUpperBound()).value_or(limit) < limit;
}

/// Splits an index into a value and a displacement. If the index is in bounds,
/// the value has not wrapped either.
static std::pair<Value, Value> splitConstant(KernelBuilder &b, Value index) {
  Value zero = b.constant(index.getType(), 0);
  if (isDisplacement(index))
    return {zero, index};
  auto sum = index.getDefiningOp<arith::AddIOp>();
  if (!sum)
    return {index, zero};
  if (isDisplacement(sum.getRhs()))
    return {sum.getLhs(), sum.getRhs()};
  auto inner = sum.getRhs().getDefiningOp<arith::AddIOp>();
  if (inner && isDisplacement(inner.getRhs()))
    return {b.add(sum.getLhs(), inner.getLhs()), inner.getRhs()};
  return {index, zero};
}

Value tile::buildOffset(KernelBuilder &b, Value buffer, ValueRange indices) {
  auto type = cast<MemRefType>(buffer.getType());
  if (type.getRank() == 1 && type.getLayout().isIdentity())
    return indices[0];
  Type width = b.getIntegerType(hasSmallOffsets(type) ? 32 : 64);
  Value offset = b.constant(width, 0);
  // Constants go last, so that neighbouring accesses share the rest.
  Value displacement = offset;
  SmallVector<OpFoldResult> strides = buildStrides(b, buffer);
  if (SwizzleAttr swizzle = getSwizzle(type); swizzle && swizzle.getPanels())
    strides[strides.size() - 2] = b.number(swizzle.getValue().getPeriod());
  for (auto [index, stride] :
       llvm::zip(applySwizzle(b, buffer, indices), strides)) {
    auto [base, constant] = splitConstant(b, index);
    offset = b.add(offset, b.mul(b.resize(base, width), stride));
    displacement =
        b.add(displacement, b.mul(b.resize(constant, width), stride));
  }
  return b.add(offset, displacement);
}

Value tile::buildRead(KernelBuilder &b, Value buffer, Value offset,
                      int64_t lanes, Value mask) {
  Type element = getValueType(buffer.getType());
  Type type = element.isInteger(1) ? b.getI8Type() : element;
  if (lanes != 0)
    type = VectorType::get(lanes, type);
  Value value = ReadOp::create(b, type, getStorage(buffer), offset, mask);
  return element.isInteger(1) ? b.convert(value, b.getI8Type(), element)
                              : value;
}

void tile::buildWrite(KernelBuilder &b, Value value, Value buffer, Value offset,
                      Value mask) {
  if (getElementTypeOrSelf(value).isInteger(1))
    value = b.convert(value, b.getI1Type(), b.getI8Type());
  WriteOp::create(b, value, getStorage(buffer), offset, mask);
}
