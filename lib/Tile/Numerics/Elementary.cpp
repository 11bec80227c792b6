//===- Elementary.cpp - Elementary functions of f32 -----------------------===//
//
// Each function reduces its argument to a short interval, evaluates a
// polynomial of Coefficients.h there, and undoes the reduction.
//
//===----------------------------------------------------------------------===//

#include "Elementary.h"
#include "Coefficients.h"
#include "Helpers.h"
#include "Rounding.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

namespace mlir::tile::numerics {

namespace numbers = llvm::numbers;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// A sum with this rounds to an integer, which then stands in the low bits.
constexpr double floatShift = 0x1.8p23;
constexpr double doubleShift = 0x1.8p52;

/// The first `bits` bits of `number`. Its product with a small integer is
/// exact.
static double head(double number, int bits) {
  int scale = bits - 1 - std::ilogb(number);
  return std::ldexp(std::round(std::ldexp(number, scale)), -scale);
}

/// A power of two, from the biased exponent in the low bits of `exponent`.
static Formula powerOfTwo(Formula exponent) {
  OpBuilder &builder = exponent.getBuilder();
  return exponent.getWidth() == 32
             ? fromBits(exponent << 23, builder.getF32Type())
             : fromBits(exponent << 52, builder.getF64Type());
}

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

/// x - n ln 2, with the constant in two parts.
static Formula subtractLn2(Formula x, Formula n) {
  double high = head(numbers::ln2, 15);
  return mulAdd(n, high - numbers::ln2, mulAdd(n, -high, x));
}

/// p 2^n, where the low bits of `shifted` hold n + 254. Two factors reach both
/// the subnormals and infinity, and n = -254 makes them zero.
static Formula scale(Formula p, Formula shifted) {
  Formula exponent = toBits(shifted).named("exponent");
  Formula first = (exponent >> 1).named("first");
  Formula partial = (p * powerOfTwo(first)).named("partial");
  return partial * powerOfTwo(exponent - first);
}

// An argument whose result is zero moves to where n is -254. Multiplying by an
// exact zero is fast, and underflowing to it is very slow on many CPUs.

Formula exp(Formula x) {
  Formula t = select(x < -104, -176, atMost(x, 89)).named("t");
  Formula shifted =
      mulAdd(t, numbers::log2e, floatShift + 254).named("shifted");
  Formula n = (shifted - (floatShift + 254)).named("n");
  Formula r = subtractLn2(t, n).named("r");
  Formula slope = mulAdd(polynomial(r, expPolynomial), r, 1).named("slope");
  return scale(mulAdd(slope, r, 1).named("exp_r"), shifted);
}

Formula exp2(Formula x) {
  Formula t = select(x < -150, -254, atMost(x, 128)).named("t");
  Formula shifted = (t + (floatShift + 254)).named("shifted");
  Formula f = (t - (shifted - (floatShift + 254))).named("f");
  return scale(mulAdd(polynomial(f, exp2Polynomial), f, 1).named("exp2_f"),
               shifted);
}

// One factor is enough if subnormal results may be zero.
Formula fastExp2(Formula x) {
  Formula t = atLeast(atMost(x, 128), -127).named("t");
  Formula n = roundDown(t).named("n");
  Formula f = (t - n).named("f");
  Formula p = mulAdd(polynomial(f, fastExp2Polynomial), f, 1).named("exp2_f");
  return p * powerOfTwo(toBits(n + (floatShift + 127)));
}

Formula fastExp(Formula x) { return fastExp2(x * numbers::log2e); }

static Formula expm1Reduced(Formula r) {
  Formula p = polynomial(r, expm1Polynomial);
  return mulAdd(r * r, p, r).named("expm1_r");
}

Formula expm1(Formula x) {
  Formula t = atLeast(atMost(x, 89), -18).named("t");
  Formula shifted =
      mulAdd(t, numbers::log2e, floatShift + 126).named("shifted");
  Formula n = (shifted - (floatShift + 126)).named("n");
  Formula p = expm1Reduced(subtractLn2(t, n).named("r"));
  // Half of 2^n is finite for as long as the result is.
  Formula power = powerOfTwo(toBits(shifted)).named("half_power");
  Formula result = (mulAdd(power, p, power - 0.5) * 2).named("result");
  return select(magnitude(x) < 0x1p-25, x, result);
}

// tanh x = e / (e + 2) with e = expm1(2x). It flattens out as x grows, and so
// can spare the second part of ln 2.
Formula tanh(Formula x) {
  Formula size = atMost(magnitude(x), 10).named("size");
  Formula t = (size + size).named("t");
  Formula shifted =
      mulAdd(t, numbers::log2e, floatShift + 127).named("shifted");
  Formula n = (shifted - (floatShift + 127)).named("n");
  Formula p = expm1Reduced(mulAdd(n, -numbers::ln2, t).named("r"));
  Formula power = powerOfTwo(toBits(shifted)).named("power");
  Formula e = mulAdd(power, p, power - 1).named("e");
  return applySign(e / (e + 2), x);
}

// The eighth root of erfc is tame enough for one short polynomial. It is
// squared three times as 1 - w / k, which keeps a small w accurate.
Formula erf(Formula x) {
  Formula size = atMost(magnitude(x), 4).named("size");
  Formula w = mulAdd(polynomial(size, erfPolynomial), size, size).named("w8");
  for (int k : {8, 4, 2})
    w = mulAdd(w * w, -0.5 / k, w).named("w" + Twine(k / 2));
  return applySign(w, x);
}

//===----------------------------------------------------------------------===//
// Logarithms
//===----------------------------------------------------------------------===//

namespace {

/// A positive number as 2^exponent (1 + f), with 1 + f between sqrt(1/2) and
/// sqrt(2).
struct Split {
  Formula exponent;
  Formula f;
};

} // namespace

static Split splitNormal(Formula x) {
  Formula bits = toBits(x).named("bits");
  auto rootOfHalf = llvm::bit_cast<int32_t>(numbers::inv_sqrt2f);
  Formula e = ((bits - rootOfHalf) >> 23).named("e");
  Formula f = (fromBits(bits - (e << 23), x.getElementType()) - 1).named("f");
  return {castSigned(e, x.getElementType()), f};
}

static Split split(Formula x) {
  Formula tiny = (x < 0x1p-126).named("tiny");
  auto [exponent, f] = splitNormal(select(tiny, x * 0x1p23, x).named("normal"));
  return {select(tiny, exponent - 23, exponent).named("exponent"), f};
}

/// `result` where x is positive and finite, and the logarithm of x elsewhere.
static Formula withLogLimits(Formula x, Formula result) {
  Formula nan = Operand(notANumber).like(x);
  Formula below = select(x == 0, -infinity, nan).named("below");
  Formula above = select(x < infinity, result, x).named("above");
  return select(x > 0, above, below);
}

/// log(1 + f) - f.
static Formula logCurve(Formula f) {
  Formula p = polynomial(f, logPolynomial);
  return (f * f * p).named("curve");
}

/// exponent ln 2 + f + small, summed from the smallest part up.
static Formula sumLog(Split x, Formula small) {
  double high = head(numbers::ln2, 15);
  Formula low = mulAdd(x.exponent, numbers::ln2 - high, small).named("low");
  return mulAdd(x.exponent, high, x.f + low).named("result");
}

Formula log(Formula x) {
  Split parts = split(x);
  return withLogLimits(x, sumLog(parts, logCurve(parts.f)));
}

Formula log1p(Formula x) {
  Formula sum = (x + 1).named("sum");
  Formula lost = ((x - (sum - 1)) / sum).named("lost");
  Split parts = splitNormal(sum);
  Formula result = withLogLimits(sum, sumLog(parts, logCurve(parts.f) + lost));
  return select(magnitude(x) < 0x1p-24, x, result);
}

/// factor log(1 + f), with the factor in two parts.
static Formula scaledLog(Formula f, double factor) {
  double high = head(factor, 24);
  Formula low = mulAdd(logCurve(f), high, f * (factor - high)).named("low");
  return mulAdd(f, high, low).named("fraction");
}

Formula log2(Formula x) {
  auto [exponent, f] = split(x);
  Formula fraction = scaledLog(f, numbers::log2e);
  return withLogLimits(x, (fraction + exponent).named("result"));
}

Formula log10(Formula x) {
  auto [exponent, f] = split(x);
  double logOfTwo = numbers::ln2 * numbers::log10e;
  double high = head(logOfTwo, 15);
  Formula fraction = scaledLog(f, numbers::log10e);
  Formula rest = mulAdd(exponent, logOfTwo - high, fraction).named("rest");
  return withLogLimits(x, mulAdd(exponent, high, rest).named("result"));
}

/// 2^(y log2 x) for x >= 0. The product needs more bits than f32 has.
static Formula powOfMagnitude(Formula x, Formula y) {
  Type f64 = x.getBuilder().getF64Type();
  Split parts = split(x);
  Formula whole =
      castSigned(withLogLimits(x, parts.exponent), f64).named("whole");
  Formula f = castSigned(parts.f, f64).named("wide_f");
  Formula s = (f / (f + 2)).named("s");
  Formula p = polynomial((s * s).named("s2"), wideLog2Polynomial);
  Formula product = (mulAdd(s, p, whole) * castSigned(y, f64)).named("product");

  Formula t = atLeast(atMost(product, 200), -200).named("t");
  Formula shifted = (t + (doubleShift + 1023)).named("shifted");
  Formula r = (t - (shifted - (doubleShift + 1023))).named("r");
  Formula exp2r = mulAdd(polynomial(r, exp2Polynomial), r, 1).named("exp2_r");
  return castSigned(exp2r * powerOfTwo(toBits(shifted)), x.getElementType());
}

Formula pow(Formula x, Formula y) {
  Formula base = magnitude(x).named("base");
  Formula general = powOfMagnitude(base, y).named("general");
  Formula size = select((base == 1) | (y == 0), 1, general).named("size");

  // A NaN is not whole, which also makes (-1)^NaN come out as NaN.
  Formula isWhole = (roundEven(y) == y).named("is_whole");
  Formula halved = (y * 0.5).named("halved");
  Formula isOdd = (isWhole & (roundEven(halved) != halved)).named("is_odd");
  Formula result = select(isOdd, applySign(size, x), size).named("result");
  return select((x < 0) & (x > -infinity) & ~isWhole, notANumber, result);
}

//===----------------------------------------------------------------------===//
// Sine and cosine
//===----------------------------------------------------------------------===//

/// x - n pi. The difference may be tiny, so pi needs about 70 bits.
static Formula subtractPi(Formula x, Formula n) {
  constexpr double pastDouble = 1.2246467991473532e-16;
  if (x.getFormulaContext().hasFMA()) {
    double high = head(numbers::pi, 24);
    double middle = head(numbers::pi - high, 24);
    double low = numbers::pi - high - middle + pastDouble;
    return mulAdd(n, -low, mulAdd(n, -middle, mulAdd(n, -high, x)));
  }
  Type f64 = x.getBuilder().getF64Type();
  double high = head(numbers::pi, 35);
  double low = numbers::pi - high + pastDouble;
  Formula turns = castSigned(n, f64).named("turns");
  return castSigned(castSigned(x, f64) - turns * high - turns * low,
                    x.getElementType());
}

/// sin(r), negated where the top bit of `flip` is set.
static Formula sinReduced(Formula r, Formula flip) {
  Formula square = (r * r).named("r2");
  Formula p = polynomial(square, sinPolynomial);
  Formula sine = mulAdd(r * square, p, r).named("sine");
  return fromBits(toBits(sine) ^ flip, r.getElementType()).named("fast");
}

/// Past this, the rounding of x / pi leaves r outside the polynomial's range.
constexpr double hugeAngle = 0x1p16;

Formula sin(Formula x) {
  Formula size = magnitude(x).named("size");
  Formula shifted = mulAdd(size, numbers::inv_pi, floatShift).named("shifted");
  Formula r = subtractPi(size, (shifted - floatShift).named("n")).named("r");
  Formula flip =
      ((toBits(shifted) << 31) ^ (toBits(x) & 0x80000000)).named("flip");
  Formula fast = sinReduced(r, flip);
  return orLibm(fast, (size > hugeAngle).named("huge"), "sin", x);
}

// cos x = (-1)^k sin(x - (k - 1/2) pi)
Formula cos(Formula x) {
  Formula size = magnitude(x).named("size");
  Formula shifted =
      (mulAdd(size, numbers::inv_pi, 0.5) + floatShift).named("shifted");
  Formula r =
      subtractPi(size, (shifted - floatShift - 0.5).named("n")).named("r");
  Formula fast = sinReduced(r, (toBits(shifted) << 31).named("flip"));
  return orLibm(fast, (size > hugeAngle).named("huge"), "cos", x);
}

} // namespace mlir::tile::numerics
