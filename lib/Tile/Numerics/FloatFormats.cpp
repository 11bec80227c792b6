//===- FloatFormats.cpp - Narrow floats, bit by bit -----------------------===//

#include "FloatFormats.h"

#include <cmath>

namespace mlir::tile::numerics {

constexpr int floatFractionBits = 23;
constexpr int floatMinExponent = -126;
constexpr uint32_t floatSignBit = 0x80000000;
constexpr uint32_t floatExponentMask = 0x7f800000;
constexpr uint32_t floatQuietBit = 0x00400000;

namespace {

/// A float that has a smaller exponent than f32.
struct Format {
  explicit Format(FloatType type)
      : width(static_cast<int>(type.getWidth())),
        fractionBits(static_cast<int>(type.getFPMantissaWidth()) - 1),
        minExponent(APFloat::semanticsMinExponent(type.getFloatSemantics())),
        largest(APFloat::getLargest(type.getFloatSemantics())) {}

  int getMagnitudeMask() const { return (1 << (width - 1)) - 1; }
  int getDroppedBits() const { return floatFractionBits - fractionBits; }
  /// The difference between the two exponent biases, as bits of an f32.
  int getRebias() const {
    return (minExponent - floatMinExponent) << floatFractionBits;
  }

  int width;
  int fractionBits;
  int minExponent;
  APFloat largest;
};

} // namespace

bool hasConversion(TargetAttr target, Type narrow) {
  if (target.isGPU())
    return narrow.isF16() || narrow.isBF16();
  return narrow.isF16() && target.hasFeature("f16c");
}

//===----------------------------------------------------------------------===//
// Widening
//===----------------------------------------------------------------------===//

/// An 8-bit float is a half with its low bits cut off, give or take a scale.
static Formula decodeThroughHalf(Formula x) {
  Type f16 = x.getBuilder().getF16Type(), f32 = x.getBuilder().getF32Type();
  Formula code =
      castSigned(toBits(x), x.getBuilder().getI16Type()).named("code");
  if (isa<Float8E5M2Type>(x.getElementType()))
    return castSigned(fromBits(code << 8, f16), f32);
  Formula scaled = ((code << 7) & 0xbf80).named("scaled");
  Formula bits = select((code & 0x7f) == 0x7f, 0x7e00, scaled).named("bits");
  return castSigned(fromBits(bits, f16), f32) * 256;
}

/// The code of a scale is the exponent field of an f32, except at its two ends.
static Formula decodeScale(Formula x) {
  Formula code =
      castUnsigned(toBits(x), x.getBuilder().getI32Type()).named("code");
  Formula normal = (code << floatFractionBits).named("normal");
  Formula isAtEnd = ((code + 1) & 0xfe) == 0;
  return fromBits(select(isAtEnd, normal | floatQuietBit, normal),
                  x.getBuilder().getF32Type());
}

Formula decodeFloat(Formula x) {
  if (isa<Float8E8M0FNUType>(x.getElementType()))
    return decodeScale(x);
  Type i32 = x.getBuilder().getI32Type(), f32 = x.getBuilder().getF32Type();
  if (x.getElementType().isBF16())
    return fromBits(castUnsigned(toBits(x), i32) << 16, f32);
  if (x.getWidth() == 8 &&
      hasConversion(x.getTarget(), x.getBuilder().getF16Type()))
    return decodeThroughHalf(x);

  Format format(cast<FloatType>(x.getElementType()));
  Formula code = castSigned(toBits(x), i32).named("code");
  Formula size = (code & format.getMagnitudeMask()).named("size");
  Formula normal =
      ((size << format.getDroppedBits()) + format.getRebias()).named("normal");
  double unit = std::ldexp(1, format.minExponent - format.fractionBits);
  Formula subnormal = toBits(castSigned(size, f32) * unit).named("subnormal");
  Formula finite = select(size < (1 << format.fractionBits), subnormal, normal)
                       .named("finite");
  uint64_t largest = format.largest.bitcastToAPInt().getZExtValue();
  Formula bits =
      select(size > largest, normal | floatExponentMask, finite).named("bits");
  return fromBits(bits | (code & floatSignBit), f32);
}

//===----------------------------------------------------------------------===//
// Narrowing
//===----------------------------------------------------------------------===//

/// Adds what makes cutting off the last `dropped` bits round to nearest even.
static Formula addRoundingBias(Formula bits, int dropped) {
  Formula odd = (shiftRightUnsigned(bits, dropped) & 1).named("odd");
  return bits + odd + ((1 << (dropped - 1)) - 1);
}

/// The bits of an f32 whose upper half is the nearest bfloat16.
static Formula roundUpperHalf(Formula x) {
  Formula bits = toBits(x).named("bits");
  Formula biased = addRoundingBias(bits, 16).named("biased");
  return select(isNaN(x), bits | floatQuietBit, biased).named("rounded");
}

Formula roundToBFloat(Formula x) {
  return fromBits(roundUpperHalf(x) & 0xffff0000, x.getElementType());
}

/// The code of the least scale that is at least the magnitude of `x`.
static Formula encodeScale(Formula x) {
  constexpr int leastScale = 1 << (floatFractionBits - 1);
  constexpr int largestScale = 0xfe << floatFractionBits;
  Formula size = toBits(magnitude(x)).named("size");
  Formula finite =
      select(size > largestScale, largestScale, size).named("finite");
  Formula raised =
      ((finite + ((1 << floatFractionBits) - 1)) >> floatFractionBits)
          .named("raised");
  return select(isNaN(x), 0xff, select(size <= leastScale, 0, raised));
}

Formula encodeFloat(Formula x, FloatType narrow) {
  Type storage = x.getBuilder().getIntegerType(narrow.getWidth());
  if (isa<Float8E8M0FNUType>(narrow))
    return fromBits(castUnsigned(encodeScale(x), storage), narrow);
  if (narrow.isBF16())
    return fromBits(
        castUnsigned(shiftRightUnsigned(roundUpperHalf(x), 16), storage),
        narrow);

  // The power of two after the largest half has the code of infinity.
  Format format(narrow);
  double limit = narrow.isF16() ? 0x1p16 : format.largest.convertToDouble();
  Formula size = atMost(magnitude(x), limit).named("size");
  Formula rebiased = (toBits(size) - format.getRebias()).named("rebiased");
  Formula normal = (addRoundingBias(rebiased, format.getDroppedBits()) >>
                    format.getDroppedBits())
                       .named("normal");

  // Floats near the anchor are spaced as the subnormals are, so adding it
  // rounds and leaves the code in the low bits.
  double anchor = std::ldexp(1, format.minExponent + format.getDroppedBits());
  Formula subnormal = (toBits(size + anchor) & 0xffff).named("subnormal");
  Formula ordered =
      select(size < std::ldexp(1, format.minExponent), subnormal, normal)
          .named("ordered");
  Formula code =
      select(isNaN(x), format.getMagnitudeMask(), ordered).named("code");
  Formula sign = shiftRightUnsigned(toBits(x) & floatSignBit, 32 - format.width)
                     .named("sign");
  return fromBits(castUnsigned(code | sign, storage), narrow);
}

//===----------------------------------------------------------------------===//
// Rounding to odd
//
// Cutting bits off and setting the last one if any was lost never lands on a
// tie of a much narrower format, nor crosses one.
//===----------------------------------------------------------------------===//

static Formula roundDoubleToOdd(Formula x) {
  Type f32 = x.getBuilder().getF32Type();
  Formula nearest = castSigned(x, f32).named("nearest");
  Formula back = castSigned(nearest, x.getElementType()).named("back");
  Formula bits = toBits(nearest).named("bits");
  Formula cut =
      select(magnitude(back) > magnitude(x), bits - 1, bits).named("cut");
  return fromBits(select(back != x, cut | 1, cut), f32);
}

/// An integer as the float of its own width.
static Formula roundIntegerToOdd(Formula x, bool isSigned) {
  OpBuilder &builder = x.getBuilder();
  FloatType real =
      x.getWidth() == 32 ? builder.getF32Type() : builder.getF64Type();
  unsigned precision = real.getFPMantissaWidth();
  int64_t excess = (int64_t{1} << (x.getWidth() - precision)) - 1;
  int64_t limit = int64_t{1} << precision;
  Formula fits = (isSigned ? isBelowUnsigned(x + limit, 2 * limit)
                           : isBelowUnsigned(x, limit))
                     .named("fits");
  Formula cut = ((x | ((x & excess) + excess)) & ~excess).named("cut");
  return castTo(select(fits, x, cut), real, isSigned);
}

Formula roundToOdd(Formula x, bool isSigned) {
  Formula real = x.isFloat() ? x : roundIntegerToOdd(x, isSigned).named("real");
  return real.getWidth() == 64 ? roundDoubleToOdd(real) : real;
}

} // namespace mlir::tile::numerics
