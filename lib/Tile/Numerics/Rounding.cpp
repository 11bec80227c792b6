//===- Rounding.cpp - Float functions whose result is exact ---------------===//

#include "Rounding.h"
#include "Helpers.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace mlir::tile::numerics {

bool hasRounding(TargetAttr target) {
  return target.isGPU() || target.hasFeature("avx2");
}

Formula roundEven(Formula x) {
  if (hasRounding(x.getTarget()))
    return x.emit<math::RoundEvenOp>(x);
  // From here up every float is an integer, so a sum that gets there rounds.
  double whole = x.getWidth() == 32 ? 0x1p23 : 0x1p52;
  Formula size = magnitude(x).named("size");
  Formula rounded = applySign((size + whole) - whole, x).named("rounded");
  return select(size < whole, rounded, x);
}

Formula roundDown(Formula x) {
  if (hasRounding(x.getTarget()))
    return x.emit<math::FloorOp>(x);
  Formula nearest = roundEven(x).named("nearest");
  return select(nearest > x, nearest - 1, nearest);
}

Formula roundUp(Formula x) {
  if (hasRounding(x.getTarget()))
    return x.emit<math::CeilOp>(x);
  Formula nearest = roundEven(x).named("nearest");
  return copySign(select(nearest < x, nearest + 1, nearest), x);
}

Formula roundTowardZero(Formula x) {
  if (hasRounding(x.getTarget()))
    return x.emit<math::TruncOp>(x);
  return applySign(roundDown(magnitude(x)), x);
}

Formula roundHalfAway(Formula x) {
  // A whole half would carry the float just below 0.5 up to 1.
  double almostHalf = 0.5 - (x.getWidth() == 32 ? 0x1p-25 : 0x1p-54);
  return applySign(roundDown((magnitude(x) + almostHalf).named("raised")), x);
}

// Two clamps with the sides swapped agree, except on NaN and on zeros of both
// signs. Their bits combined keep a NaN, and prefer -0.
Formula minimum(Formula x, Formula y) {
  Formula first = toBits(atMost(x, y)).named("first");
  Formula second = toBits(atMost(y, x)).named("second");
  return fromBits(first | second, x.getElementType());
}

Formula maximum(Formula x, Formula y) { return -minimum(-x, -y); }

Formula truncatedRemainder(Formula x, Formula y) {
  // While the quotient has at most 28 bits, every step is exact in f64.
  Type f64 = x.getBuilder().getF64Type();
  Formula dividend = castSigned(x, f64).named("dividend");
  Formula divisor = castSigned(y, f64).named("divisor");
  Formula quotient = roundTowardZero(dividend / divisor).named("quotient");
  Formula rest = castSigned(dividend - quotient * divisor, x.getElementType())
                     .named("rest");
  Formula limit = (magnitude(y) * 0x1p28).named("limit");
  Formula rare = ((magnitude(x) > limit) | (limit == HUGE_VAL)).named("rare");
  return orLibm(copySign(rest, x).named("fast"), rare, "fmod", {x, y});
}

} // namespace mlir::tile::numerics
