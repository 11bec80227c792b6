//===- ScalarOps.cpp - Arithmetic that upstream lacks ---------------------===//

#include "Tile/IR/Ops.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

OpFoldResult ModOp::fold(FoldAdaptor adaptor) {
  if (matchPattern(adaptor.getRhs(), m_One()))
    return Builder(getContext()).getZeroAttr(getType());
  auto lhs = dyn_cast_if_present<IntegerAttr>(adaptor.getLhs());
  auto rhs = dyn_cast_if_present<IntegerAttr>(adaptor.getRhs());
  if (!lhs || !rhs || rhs.getValue().isZero())
    return {};
  APInt remainder = lhs.getValue().srem(rhs.getValue());
  if (!remainder.isZero() &&
      remainder.isNegative() != rhs.getValue().isNegative())
    remainder += rhs.getValue();
  return IntegerAttr::get(getType(), remainder);
}

OpFoldResult SaturateOp::fold(FoldAdaptor adaptor) {
  auto constant = dyn_cast_if_present<FloatAttr>(adaptor.getValue());
  if (!constant || isa<Float8E8M0FNUType>(getType()))
    return {};
  const auto &semantics = cast<FloatType>(getType()).getFloatSemantics();
  APFloat value = constant.getValue();
  if (!value.isFinite() && !APFloat::semanticsHasNaN(semantics))
    value = APFloat::getLargest(value.getSemantics(), value.isNegative());
  bool inexact = false;
  value.convert(semantics, APFloat::rmNearestTiesToEven, &inexact);
  if (!value.isFinite() && !constant.getValue().isNaN())
    value = APFloat::getLargest(semantics, constant.getValue().isNegative());
  return FloatAttr::get(getType(), value);
}
