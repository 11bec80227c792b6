//===- Float.cpp - Floating-point arithmetic ------------------------------===//
//
// Rounded instructions give the bits that a GPU gives. Approximate ones give
// the correctly rounded result, which is within their stated error but is not
// always what a GPU returns.
//
//===----------------------------------------------------------------------===//

#include "Instructions/FloatRules.h"
#include "Instructions/InstructionSet.h"

namespace tile::sim {

/// Like `lanewise`, for a function of doubles applied to each packed element.
template <size_t count, typename Compute>
static Action elementwise(Decoder &in, Type type, FloatRules rules,
                          Compute compute) {
  Type arguments[count];
  std::fill_n(arguments, count, type);
  unsigned width = type.format->bits();
  return withHostRounding(
      rules.rounding, lanewise(in, type, arguments, [=](auto... codes) {
        uint64_t result = 0;
        for (unsigned shift = 0; shift < type.bits; shift += width)
          result |= rules.write(compute(rules.read(codes >> shift)...))
                    << shift;
        return result;
      }));
}

static FloatRules flushRules(Decoder &in, Type type) {
  FloatRules rules{type.format};
  rules.flushes = in.accept("ftz");
  return rules;
}

static FloatRules arithmeticRules(Decoder &in, Type type) {
  FloatRules rules = flushRules(in, type);
  rules.rounding = in.rounding().value_or(Rounding::NearestEven);
  rules.saturates = in.accept("sat");
  return rules;
}

static Type arithmeticType(Decoder &in) {
  return in.type(in.hasType(0, "f32x2") ? "f32x2" : floatTypes);
}

/// Like `elementwise`. After `.f32`, a second type is that of every operand but
/// the last.
template <size_t count, typename Compute>
static Action perhapsMixed(Decoder &in, Type type, FloatRules rules,
                           Compute compute) {
  if (type.bits != 32 || type.elements() != 1 || !in.hasType(0, "f16 bf16"))
    return elementwise<count>(in, type, rules, compute);
  in.requireTarget(100);
  Type narrow = in.type("f16 bf16"), arguments[count];
  std::fill_n(arguments, count - 1, narrow);
  arguments[count - 1] = type;
  return withHostRounding(
      rules.rounding, lanewise(in, type, arguments, [=](auto... each) {
        std::array<uint64_t, count> codes{each...};
        std::array<double, count> values;
        for (size_t i = 0; i < count; ++i)
          values[i] = (i + 1 < count ? narrow : type).format->decode(codes[i]);
        return rules.write(std::apply(compute, values));
      }));
}

template <typename Operation>
static Action addOrSubtract(Decoder &in) {
  Type type = arithmeticType(in);
  return perhapsMixed<2>(in, type, arithmeticRules(in, type), Operation());
}

static Action multiply(Decoder &in) {
  Type type = arithmeticType(in);
  return elementwise<2>(in, type, arithmeticRules(in, type),
                        std::multiplies<double>());
}

static Action fusedMultiplyAdd(Decoder &in) {
  Type type = arithmeticType(in);
  FloatRules rules = arithmeticRules(in, type);
  rules.rectifies = in.accept("relu");
  bool narrows =
      type.format->bits() < 64 && rules.rounding == Rounding::NearestEven;
  return perhapsMixed<3>(in, type, rules, [=](double a, double b, double c) {
    return narrows ? fusedForNarrowing(a, b, c) : std::fma(a, b, c);
  });
}

static Action divide(Decoder &in) {
  Type type = in.type("f32 f64");
  // The fast division multiplies by a reciprocal that it flushes to zero.
  bool fast = in.acceptOneOf("approx full") == "approx";
  return elementwise<2>(
      in, type, arithmeticRules(in, type), [=](double a, double b) {
        return fast && std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b)
                                              : a / b;
      });
}

template <bool largest>
static Action extremum(Decoder &in) {
  Type type = in.type(floatTypes);
  bool keepsNaN = in.accept("NaN");
  FloatRules rules = flushRules(in, type);
  auto choose = [=](double a, double b) {
    return keepsNaN && std::isunordered(a, b) ? NAN
                                              : floatExtremum(largest, a, b);
  };
  if (in.operandCount() < 4 || type.format != &formats::f32)
    return elementwise<2>(in, type, rules, choose);
  in.requireTarget(100);
  bool absolute = in.accept("abs");
  return elementwise<3>(in, type, rules, [=](double a, double b, double c) {
    return absolute ? choose(choose(std::fabs(a), std::fabs(b)), std::fabs(c))
                    : choose(choose(a, b), c);
  });
}

static Action unary(Decoder &in, Type type, FloatRules rules,
                    double (*compute)(double)) {
  return elementwise<1>(in, type, rules, compute);
}

static Action exact(Decoder &in, double (*compute)(double)) {
  Type type = in.type(floatTypes);
  return unary(in, type, flushRules(in, type), compute);
}

static Action roundedOrApproximate(Decoder &in, double (*compute)(double)) {
  Type type = in.type("f32 f64");
  FloatRules rules = flushRules(in, type);
  if (!in.accept("approx"))
    rules.rounding = in.rounding().value_or(Rounding::NearestEven);
  return unary(in, type, rules, compute);
}

static Action approximate(Decoder &in, std::string_view types,
                          double (*compute)(double)) {
  in.expectOneOf("approx");
  Type type = in.type(types);
  return unary(in, type, flushRules(in, type), compute);
}

static Action copySign(Decoder &in) {
  Type t = in.type("f32 f64");
  uint64_t rest = lowBits(t.bits - 1);
  return lanewise(in, t, {t, t}, [=](uint64_t sign, uint64_t magnitude) {
    return (sign & ~rest) | (magnitude & rest);
  });
}

void defineFloatArithmetic(InstructionSet &set) {
  set.defineForFloats("add", addOrSubtract<std::plus<double>>);
  set.defineForFloats("sub", addOrSubtract<std::minus<double>>);
  set.defineForFloats("mul", multiply);
  set.defineForFloats("mad", fusedMultiplyAdd);
  set.defineForFloats("div", divide);
  set.defineForFloats("min", extremum<false>);
  set.defineForFloats("max", extremum<true>);
  set.defineForFloats("abs", [](Decoder &in) { return exact(in, std::fabs); });
  set.defineForFloats("neg", [](Decoder &in) {
    return exact(in, [](double x) { return -x; });
  });
  set.define("fma", fusedMultiplyAdd);
  set.define("copysign", copySign);

  set.define("rcp", [](Decoder &in) {
    return roundedOrApproximate(in, [](double x) { return 1 / x; });
  });
  set.define("sqrt",
             [](Decoder &in) { return roundedOrApproximate(in, std::sqrt); });
  set.define("rsqrt", [](Decoder &in) {
    return approximate(in, "f32 f64",
                       [](double x) { return 1 / std::sqrt(x); });
  });

  static constexpr std::string_view narrow = "f16 f16x2 bf16 bf16x2 f32";
  set.define("sin",
             [](Decoder &in) { return approximate(in, "f32", std::sin); });
  set.define("cos",
             [](Decoder &in) { return approximate(in, "f32", std::cos); });
  set.define("lg2",
             [](Decoder &in) { return approximate(in, "f32", std::log2); });
  set.define("ex2",
             [](Decoder &in) { return approximate(in, narrow, std::exp2); });
  set.define("tanh",
             [](Decoder &in) { return approximate(in, narrow, std::tanh); });
}

} // namespace tile::sim
