//===- Bounds.cpp - Whether an element lies in its region -----------------===//

#include "Tile/Utils/Bounds.h"
#include "Tile/IR/Buffers.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Value> tile::buildIndexChecks(KernelBuilder &b,
                                          IndexAnalysis &analysis, Value buffer,
                                          ValueRange indices, Value given) {
  Block *block = b.getInsertionBlock();
  SmallVector<Value> checks;
  for (auto [index, size] : llvm::zip(indices, getSizes(buffer))) {
    LinearExpr at = analysis.getExpr(index);
    Value check;
    if (!analysis.isNonNegativeIf(at, block, given))
      check = b.compare(KernelBuilder::Predicate::sge, index, b.number(0));
    if (!analysis.isNonNegativeIf(analysis.getExpr(size) - 1 - at, block,
                                  given))
      check = b.both(check, b.less(index, size));
    if (check)
      checks.push_back(check);
  }
  return checks;
}

Value tile::buildIsInsideBuffer(KernelBuilder &b, IndexAnalysis &analysis,
                                Value buffer, ValueRange indices, Value given) {
  Value isInside = given;
  for (Value check : buildIndexChecks(b, analysis, buffer, indices, given))
    isInside = b.both(isInside, check);
  return isInside;
}

Value tile::buildIsInsideSlice(KernelBuilder &b, IndexAnalysis &analysis,
                               Value region, ValueRange at) {
  Value isInside;
  if (region.getDefiningOp<SliceOp>())
    for (auto [offset, size] : llvm::zip(at, getSizes(region)))
      if (!analysis.isNonNegative(analysis.getExpr(size) - 1 -
                                      analysis.getExpr(offset),
                                  b.getInsertionBlock()))
        isInside = b.both(isInside, b.less(offset, size));
  return isInside;
}

SmallVector<OpFoldResult> tile::getPaddedExtents(Value source, Value dest) {
  SmallVector<OpFoldResult> extents = getSizes(source);
  for (auto [extent, size] :
       llvm::zip(extents, cast<ShapedType>(dest.getType()).getShape()))
    if (ShapedType::isStatic(size))
      extent = Builder(dest.getContext()).getIndexAttr(size);
  return extents;
}
