//===- ExpandMath.cpp - Spell out floating-point functions ----------------===//
//
// Before:  %y = math.exp %x : vector<8xf32>
// After:   %y = func.call @exp_float32x8(%x)
//
// Follows --tile-widen-floats, so the functions are all of f32 or f64.
//
//===----------------------------------------------------------------------===//

#include "Elementary.h"
#include "Expand.h"
#include "Helpers.h"
#include "PassIncludes.h"
#include "Rounding.h"
#include "Tile/Utils/Programs.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDMATH
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile::numerics;
namespace numerics = tile::numerics;

//===----------------------------------------------------------------------===//
// Maximum and minimum
//===----------------------------------------------------------------------===//

/// maxnumf or minnumf. `clamp` gives its first side if either is NaN.
static Formula ignoreNaN(StringRef name, Formula (*clamp)(Formula, Operand),
                         Formula x, Formula y) {
  if (isNeverNaN(x))
    return clamp(x, y);
  if (isNeverNaN(y))
    return clamp(y, x);
  auto body = [&](Formula x, Formula y) {
    return select(isNaN(x), y, clamp(x, y));
  };
  return outline(name, body, x, y);
}

//===----------------------------------------------------------------------===//
// The functions of each machine
//===----------------------------------------------------------------------===//

/// The name in libm, for `double`, of the function that `op` computes.
static StringRef getLibmName(Operation *op) {
  return TypeSwitch<Operation *, StringRef>(op)
      .Case([](arith::RemFOp) { return "fmod"; })
      .Case<math::PowFOp, math::FPowIOp>([](auto) { return "pow"; })
      .Case<math::AcosOp, math::AcoshOp, math::AsinOp, math::AsinhOp,
            math::AtanOp, math::Atan2Op, math::AtanhOp, math::CbrtOp,
            math::CosOp, math::CoshOp, math::ErfOp, math::ErfcOp, math::ExpOp,
            math::Exp2Op, math::ExpM1Op, math::LogOp, math::Log10Op,
            math::Log1pOp, math::Log2Op, math::SinOp, math::SinhOp, math::TanOp,
            math::TanhOp>([&](auto) { return op->getName().stripDialect(); })
      .Default(StringRef());
}

static Expansion expandToLibm(Operation *op, ArrayRef<Formula> operands) {
  StringRef name = getLibmName(op);
  if (name.empty())
    return {};
  // In a helper, no variable of the author's can hide the function.
  return callHelper(
      name + "_" + spell(operands[0].getType()), operands,
      [&](ArrayRef<Formula> formulas) { return callLibm(name, formulas); });
}

static Expansion expandFloat32(Operation *op, ArrayRef<Formula> operands) {
  if (tile::allowsFastMath(op) && hasRounding(operands[0].getTarget())) {
    if (isa<math::ExpOp>(op))
      return outline("fast_exp", fastExp, operands[0]);
    if (isa<math::Exp2Op>(op))
      return outline("fast_exp2", fastExp2, operands[0]);
  }
  auto as = [&](Formula (*body)(Formula)) {
    return [=](auto) { return outline(getLibmName(op), body, operands[0]); };
  };
  return TypeSwitch<Operation *, Expansion>(op)
      .Case<math::ExpOp>(as(numerics::exp))
      .Case<math::Exp2Op>(as(numerics::exp2))
      .Case<math::ExpM1Op>(as(numerics::expm1))
      .Case<math::TanhOp>(as(numerics::tanh))
      .Case<math::ErfOp>(as(numerics::erf))
      .Case<math::LogOp>(as(numerics::log))
      .Case<math::Log2Op>(as(numerics::log2))
      .Case<math::Log10Op>(as(numerics::log10))
      .Case<math::Log1pOp>(as(numerics::log1p))
      .Case<math::SinOp>(as(numerics::sin))
      .Case<math::CosOp>(as(numerics::cos))
      .Case<math::PowFOp, math::FPowIOp>([&](auto) {
        return outline("pow", numerics::pow, operands[0], operands[1]);
      })
      .Case([&](arith::RemFOp) {
        return outline("fmod", truncatedRemainder, operands[0], operands[1]);
      })
      .Default([&](auto) { return expandToLibm(op, operands); });
}

static Expansion expandForCPU(Operation *op, ArrayRef<Formula> operands) {
  Formula x = operands.front(), y = operands.back();
  auto rounding = [&](Formula (*body)(Formula)) {
    return [=](auto) -> Expansion {
      if (hasRounding(x.getTarget()))
        return {};
      return outline(op->getName().stripDialect(), body, x);
    };
  };
  return TypeSwitch<Operation *, Expansion>(op)
      .Case<math::FloorOp>(rounding(roundDown))
      .Case<math::CeilOp>(rounding(roundUp))
      .Case<math::TruncOp>(rounding(roundTowardZero))
      .Case<math::RoundEvenOp>(rounding(roundEven))
      .Case([&](math::RoundOp) { return outline("round", roundHalfAway, x); })
      .Case(
          [&](math::CopySignOp) { return outline("copysign", copySign, x, y); })
      .Case([&](math::RsqrtOp) { return 1 / x.emit<math::SqrtOp>(x); })
      .Case([&](arith::MaxNumFOp) { return ignoreNaN("fmax", atLeast, x, y); })
      .Case([&](arith::MinNumFOp) { return ignoreNaN("fmin", atMost, x, y); })
      .Case(
          [&](arith::MaximumFOp) { return outline("maximum", maximum, x, y); })
      .Case(
          [&](arith::MinimumFOp) { return outline("minimum", minimum, x, y); })
      .Default([&](auto) {
        return x.getWidth() == 32 ? expandFloat32(op, operands)
                                  : expandToLibm(op, operands);
      });
}

static Expansion expandForGPU(Operation *op, ArrayRef<Formula> operands) {
  if (!isa<arith::DivFOp, math::SqrtOp, math::RsqrtOp, math::ExpOp,
           math::Exp2Op, math::LogOp, math::Log2Op, math::Log1pOp, math::TanhOp,
           math::ErfOp, math::SinOp, math::CosOp, math::PowFOp>(op))
    return expandToLibm(op, operands);
  if (operands[0].getWidth() == 32 && tile::allowsFastMath(op))
    op->setAttr(cast<arith::ArithFastMathInterface>(op).getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op->getContext(),
                                              arith::FastMathFlags::afn));
  return {};
}

//===----------------------------------------------------------------------===//
// Every machine
//===----------------------------------------------------------------------===//

/// Small whole powers, which multiplying gives within 1.5 ulp.
static Expansion expandSmallPower(Formula x, Formula y) {
  Attribute constant = getUniformConstant(y);
  double exponent = 0;
  if (auto real = dyn_cast_if_present<FloatAttr>(constant))
    exponent = real.getValueAsDouble();
  if (auto integer = dyn_cast_if_present<IntegerAttr>(constant))
    exponent = integer.getValue().signedRoundToDouble();
  if (exponent == -1)
    return 1 / x;
  if (exponent == 1)
    return x;
  if (exponent == 2)
    return x * x;
  return exponent == 3 ? x * x * x : Expansion();
}

/// The reciprocal of a power of two is exact, so the product has the same bits.
static Expansion expandExactDivision(Formula x, Formula y) {
  auto divisor = dyn_cast_if_present<FloatAttr>(getUniformConstant(y));
  APFloat reciprocal(0.0);
  if (!divisor || !divisor.getValue().getExactInverse(&reciprocal))
    return {};
  return x * reciprocal.convertToDouble();
}

static Expansion expandMath(Operation *op, ArrayRef<Formula> operands) {
  Formula x = operands[0];
  if (!x.isFloat() || x.getWidth() < 32)
    return {};
  auto forMachine = x.getTarget().isGPU() ? expandForGPU : expandForCPU;
  double smallestNormal = x.getWidth() == 32 ? 0x1p-126 : 0x1p-1022;
  return TypeSwitch<Operation *, Expansion>(op)
      .Case([&](math::IsNaNOp) { return isNaN(x); })
      .Case([&](math::IsInfOp) { return magnitude(x) == HUGE_VAL; })
      .Case([&](math::IsFiniteOp) { return magnitude(x) < HUGE_VAL; })
      .Case([&](math::IsNormalOp) {
        Formula size = magnitude(x);
        return (size >= smallestNormal) & (size < HUGE_VAL);
      })
      .Case([&](math::ClampFOp) {
        return atMost(atLeast(x, operands[1]), operands[2]);
      })
      .Case([&](arith::DivFOp) {
        Expansion product = expandExactDivision(x, operands[1]);
        return product ? product : forMachine(op, operands);
      })
      .Case<math::PowFOp, math::FPowIOp>([&](auto) {
        if (Expansion product = expandSmallPower(x, operands[1]))
          return product;
        return forMachine(op, {x, castSigned(operands[1], x.getElementType())});
      })
      .Default([&](auto) { return forMachine(op, operands); });
}

namespace {

struct ExpandMathPass : tile::impl::ExpandMathBase<ExpandMathPass> {
  void runOnOperation() override { expandOps(getOperation(), expandMath); }
};

} // namespace
