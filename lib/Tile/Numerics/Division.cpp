//===- Division.cpp - Integer division that never traps -------------------===//

#include "Division.h"
#include "Helpers.h"
#include "Tile/IR/Ops.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::numerics {
namespace {

enum class Direction : uint8_t { Zero, Down, Up };

struct Division {
  StringRef name;
  Direction rounding;
  bool isSigned;
  bool isRemainder;
};

} // namespace

static std::optional<Division> classify(Operation *op) {
  auto is = [](Division division) { return [=](auto) { return division; }; };
  return TypeSwitch<Operation *, std::optional<Division>>(op)
      .Case<arith::DivSIOp>(is({"div", Direction::Zero, true, false}))
      .Case<arith::DivUIOp>(is({"div", Direction::Zero, false, false}))
      .Case<arith::RemSIOp>(is({"rem", Direction::Zero, true, true}))
      .Case<arith::RemUIOp>(is({"rem", Direction::Zero, false, true}))
      .Case<arith::FloorDivSIOp>(
          is({"floor_div", Direction::Down, true, false}))
      .Case<ModOp>(is({"floor_mod", Direction::Down, true, true}))
      .Case<arith::CeilDivSIOp>(is({"ceil_div", Direction::Up, true, false}))
      .Case<arith::CeilDivUIOp>(is({"ceil_div", Direction::Up, false, false}))
      .Default(std::nullopt);
}

/// The result of `division`, from the truncated quotient of `x` and `y`.
static Formula finish(Division division, Formula x, Formula y,
                      Formula quotient) {
  if (division.rounding == Direction::Zero)
    return division.isRemainder ? x - quotient * y : quotient;
  Formula rest = (x - quotient.named("quotient") * y).named("rest");
  bool down = division.rounding == Direction::Down;
  Formula adjusts = rest != 0;
  if (division.isSigned) {
    Formula signs = rest ^ y;
    adjusts = adjusts & (down ? signs < 0 : signs >= 0);
  }
  adjusts.named("adjusts");
  if (division.isRemainder)
    return select(adjusts, rest + y, rest);
  return select(adjusts, down ? quotient - 1 : quotient + 1, quotient);
}

static Formula divide(Formula x, Formula y, bool isSigned) {
  return isSigned ? x / y : x.emit<arith::DivUIOp>(x, y);
}

/// No CPU divides vectors of integers. A float that holds both sides exactly
/// cannot round their quotient up to an integer.
static Formula divideAsFloats(Formula x, Formula y, bool isSigned) {
  OpBuilder &builder = x.getBuilder();
  bool isShort = x.getWidth() < 32;
  Type real = isShort ? Type(builder.getF32Type()) : builder.getF64Type();
  Formula dividend = castTo(x, real, isSigned);
  Formula ratio = (dividend / castTo(y, real, isSigned)).named("ratio");
  Formula whole = castTo(ratio, builder.getI32Type(), isSigned || isShort);
  return castSigned(whole, x.getElementType());
}

static Formula divideByAnything(Division division, Formula x, Formula y) {
  Formula traps = division.isSigned ? isBelowUnsigned(y + 1, 2) : y == 0;
  Formula divisor = select(traps, 1, y).named("divisor");
  Formula dividend = division.isSigned && !division.isRemainder
                         ? select(y == -1, -x, x).named("dividend")
                         : x;
  auto by = x.isVector() && x.getWidth() <= 32 ? divideAsFloats : divide;
  return finish(division, dividend, divisor,
                by(dividend, divisor, division.isSigned));
}

static Expansion divideByPowerOfTwo(Division division, Formula x,
                                    unsigned log) {
  if (log == 0)
    return division.isRemainder ? constant(x, x.getType(), 0) : x;
  if (division.rounding == Direction::Zero && division.isSigned)
    return {};
  uint64_t mask = llvm::maxUIntN(log);
  if (division.isRemainder)
    return x & mask;
  Formula floor = division.isSigned ? x >> log : shiftRightUnsigned(x, log);
  if (division.rounding != Direction::Up)
    return floor;
  return floor + castUnsigned((x & mask) != 0, x.getElementType());
}

/// A back end's compiler turns this into a multiplication.
static Formula divideByConstant(Division division, Formula x,
                                int64_t constant) {
  Formula y = Operand(constant).like(x);
  if (division.rounding != Direction::Down || constant < 0)
    return finish(division, x, y, divide(x, y, division.isSigned));
  // For negative x, floor(x / y) is ~(~x / y).
  Formula sign = (x >> (x.getWidth() - 1)).named("sign");
  Formula quotient = divide(x ^ sign, y, /*isSigned=*/false) ^ sign;
  return division.isRemainder ? x - quotient.named("quotient") * y : quotient;
}

Expansion expandDivision(Operation *op, Formula x, Formula y) {
  std::optional<Division> division = classify(op);
  if (!division)
    return {};
  bool isSigned = division->isSigned;
  std::string name = division->name.str() + "_" + spell(x.getType(), isSigned);

  auto constant = dyn_cast_if_present<IntegerAttr>(getUniformConstant(y));
  APInt divisor = constant ? constant.getValue() : APInt::getZero(1);
  if (divisor.isZero() || (isSigned && divisor.isAllOnes()))
    return callHelper(name, {x, y}, [&](ArrayRef<Formula> formulas) {
      return divideByAnything(*division, formulas[0], formulas[1]);
    });

  bool isNegative = isSigned && divisor.isNegative();
  if (divisor.isPowerOf2() && !isNegative)
    return divideByPowerOfTwo(*division, x, divisor.logBase2());
  if (division->rounding == Direction::Zero)
    return {};
  name += isNegative ? "_by_minus_" : "_by_";
  name += std::to_string((isNegative ? -divisor : divisor).getZExtValue());
  return callHelper(name, x, [&](ArrayRef<Formula> formulas) {
    return divideByConstant(*division, formulas[0], divisor.getSExtValue());
  });
}

} // namespace mlir::tile::numerics
