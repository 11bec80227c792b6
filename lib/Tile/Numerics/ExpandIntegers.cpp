//===- ExpandIntegers.cpp - Spell out integer ops, so that none traps -----===//
//
// Before:  %q = arith.floordivsi %a, %b : i32
//          %r = tile.mod %a, %eight : i32
// After:   %q = func.call @floor_div_int32(%a, %b)
//          %r = arith.andi %a, %seven : i32
//
// Any operand may be garbage, as it is in the lanes outside a mask.
//
//===----------------------------------------------------------------------===//

#include "Division.h"
#include "Expand.h"
#include "Helpers.h"
#include "PassIncludes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDINTEGERS
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile::numerics;

//===----------------------------------------------------------------------===//
// Shifts
//===----------------------------------------------------------------------===//

/// A bound on `value` as an unsigned number, from the few ops before it.
static uint64_t getUpperBound(Value value, unsigned depth = 4) {
  uint64_t unknown =
      llvm::maxUIntN(getElementTypeOrSelf(value).getIntOrFloatBitWidth());
  if (auto number = dyn_cast_if_present<IntegerAttr>(getUniformConstant(value)))
    return number.getValue().getZExtValue();
  if (scf::ForOp loop = scf::getForInductionVarOwner(value);
      loop && getConstantIntValue(loop.getLowerBound()).value_or(-1) >= 0)
    return std::min(getUpperBound(loop.getUpperBound()) - 1, unknown);
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0)
    return unknown;

  auto bound = [&](unsigned operand) {
    return getUpperBound(op->getOperand(operand), depth - 1);
  };
  auto belowDivisor = [&] {
    auto divisor =
        dyn_cast_if_present<IntegerAttr>(getUniformConstant(op->getOperand(1)));
    return divisor && divisor.getInt() > 0 ? divisor.getInt() - 1 : unknown;
  };
  uint64_t result =
      TypeSwitch<Operation *, uint64_t>(op)
          .Case<arith::AndIOp, arith::MinUIOp>(
              [&](auto) { return std::min(bound(0), bound(1)); })
          .Case<arith::AddIOp, arith::OrIOp>(
              [&](auto) { return llvm::SaturatingAdd(bound(0), bound(1)); })
          .Case([&](arith::MulIOp) {
            return llvm::SaturatingMultiply(bound(0), bound(1));
          })
          .Case<arith::RemUIOp, tile::ModOp>(
              [&](auto) { return belowDivisor(); })
          .Case<arith::ExtUIOp, arith::TruncIOp, vector::BroadcastOp>(
              [&](auto) { return bound(0); })
          .Default(unknown);
  return std::min(result, unknown);
}

/// A bound on the magnitude of `value`, as a signed number.
static uint64_t getMagnitudeBound(Value value, unsigned depth = 4) {
  uint64_t bound = getUpperBound(value);
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0)
    return bound;
  auto operand = [&](unsigned i) {
    return getMagnitudeBound(op->getOperand(i), depth - 1);
  };
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return llvm::SaturatingAdd(operand(0), operand(1));
  if (isa<arith::MulIOp>(op))
    return llvm::SaturatingMultiply(operand(0), operand(1));
  if (isa<arith::RemSIOp>(op) && getUniformConstant(op->getOperand(1)))
    return operand(1) - 1;
  return isa<arith::ExtSIOp, arith::TruncIOp, vector::BroadcastOp>(op)
             ? operand(0)
             : bound;
}

/// A shift by the width or more moves every bit out, as it does in Python.
static Expansion guardShift(Operation *op, Formula x, Formula amount) {
  unsigned last = x.getWidth() - 1;
  if (getUpperBound(amount) <= last)
    return {};
  // A negative amount may give anything, so a mask will do for it.
  bool mayBeLong = getMagnitudeBound(amount) > last;
  if (isa<arith::ShRSIOp>(op))
    return x >> (mayBeLong ? x.emit<arith::MinUIOp>(amount,
                                                    Operand(last).like(amount))
                           : amount & last);
  Formula masked = amount & last;
  Formula shifted =
      isa<arith::ShLIOp>(op) ? x << masked : shiftRightUnsigned(x, masked);
  if (!mayBeLong)
    return shifted;
  return select(isBelowUnsigned(amount, x.getWidth()), shifted, 0);
}

//===----------------------------------------------------------------------===//
// Bit counts and powers
//===----------------------------------------------------------------------===//

/// Sums neighbouring fields, which double in size from a bit to a byte.
static Formula countOnes(Formula x) {
  constexpr uint64_t eachByte = 0x0101010101010101;
  Formula pairs =
      (x - (shiftRightUnsigned(x, 1) & (0x55 * eachByte))).named("pairs");
  Formula high = shiftRightUnsigned(pairs, 2) & (0x33 * eachByte);
  Formula nibbles = ((pairs & (0x33 * eachByte)) + high).named("nibbles");
  Formula bytes =
      (nibbles + shiftRightUnsigned(nibbles, 4)) & (0x0f * eachByte);
  if (x.getWidth() == 8)
    return bytes;
  return shiftRightUnsigned(bytes.named("bytes") * eachByte, x.getWidth() - 8);
}

static Formula popcount(Formula x) { return outline("popcount", countOnes, x); }

static Formula countLeadingZeros(Formula x) {
  for (unsigned run = 1; run < x.getWidth(); run *= 2)
    x = (x | shiftRightUnsigned(x, run)).named("run" + Twine(2 * run));
  return popcount(~x);
}

/// Squares and multiplies. Only 1 and -1 have a negative power other than 0.
static Formula power(Formula x, Formula y) {
  FormulaContext &where = x.getFormulaContext();
  Type i32 = where.builder.getI32Type();
  Formula first = constant(x, i32, 0), end = constant(x, i32, x.getWidth());
  Formula step = constant(x, i32, 1);
  auto loop = scf::ForOp::create(where.builder, where.loc, first, end, step,
                                 ValueRange{constant(x, x.getType(), 1), x, y});

  where.builder.setInsertionPointToStart(loop.getBody());
  Formula product(where, loop.getRegionIterArg(0));
  Formula square(where, loop.getRegionIterArg(1));
  Formula bits(where, loop.getRegionIterArg(2));
  scf::YieldOp::create(
      where.builder, where.loc,
      ValueRange{select((bits & 1) != 0, product * square, product),
                 square * square, bits >> 1});

  where.builder.setInsertionPointAfter(loop);
  Formula vanishes = ((y < 0) & (x != 1) & (x != -1)).named("vanishes");
  return select(vanishes, 0, Formula(where, loop.getResult(0)));
}

static Formula expandPower(Formula x, Formula y) {
  auto exponent = dyn_cast_if_present<IntegerAttr>(getUniformConstant(y));
  if (!exponent || exponent.getInt() < 1 || exponent.getInt() > 4)
    return outline("pow", power, x, y);
  Formula product = x;
  for (int64_t done = 1; done < exponent.getInt(); ++done)
    product = product * x;
  return product;
}

//===----------------------------------------------------------------------===//
// Dispatch
//===----------------------------------------------------------------------===//

/// C has no arithmetic modulo 2, so `i1` keeps only its logic. True is -1 when
/// it is signed.
static Expansion expandBoolean(Operation *op, Formula x, Formula y) {
  using Predicate = arith::CmpIPredicate;
  return TypeSwitch<Operation *, Expansion>(op)
      .Case<arith::AddIOp, arith::SubIOp>([&](auto) { return x ^ y; })
      .Case<arith::MulIOp, arith::MinUIOp, arith::MaxSIOp>(
          [&](auto) { return x & y; })
      .Case<arith::MaxUIOp, arith::MinSIOp>([&](auto) { return x | y; })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::ShLIOp,
            arith::ShRSIOp, arith::ShRUIOp, math::AbsIOp, math::CtPopOp>(
          [&](auto) { return x; })
      .Case<arith::RemSIOp, arith::RemUIOp, tile::ModOp>(
          [&](auto) { return constant(x, x.getType(), 0); })
      .Case<math::CountLeadingZerosOp, math::CountTrailingZerosOp>(
          [&](auto) { return ~x; })
      .Case([&](math::IPowIOp) { return x | ~y; })
      .Case([&](arith::CmpIOp comparison) {
        switch (comparison.getPredicate()) {
        case Predicate::eq:
          return ~(x ^ y);
        case Predicate::ne:
          return x ^ y;
        case Predicate::ult:
        case Predicate::sgt:
          return ~x & y;
        case Predicate::ule:
        case Predicate::sge:
          return ~x | y;
        case Predicate::ugt:
        case Predicate::slt:
          return x & ~y;
        case Predicate::uge:
        case Predicate::sle:
          return x | ~y;
        }
        llvm_unreachable("unknown predicate");
      })
      .Default(Expansion());
}

static Expansion expandInteger(Operation *op, ArrayRef<Formula> operands) {
  Formula x = operands.front(), y = operands.back();
  if (x.isFloat())
    return {};
  if (x.getWidth() == 1)
    return expandBoolean(op, x, y);
  return TypeSwitch<Operation *, Expansion>(op)
      .Case<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(
          [&](auto) { return guardShift(op, x, y); })
      .Case([&](math::AbsIOp) { return x.emit<arith::MaxSIOp>(x, -x); })
      .Case([&](math::CtPopOp) { return popcount(x); })
      .Case([&](math::CountLeadingZerosOp) {
        return outline("leading_zeros", countLeadingZeros, x);
      })
      .Case([&](math::CountTrailingZerosOp) { return popcount(~x & (x - 1)); })
      .Case([&](math::IPowIOp) { return expandPower(x, y); })
      .Default([&](auto) { return expandDivision(op, x, y); });
}

namespace {

struct ExpandIntegersPass : tile::impl::ExpandIntegersBase<ExpandIntegersPass> {
  void runOnOperation() override { expandOps(getOperation(), expandInteger); }
};

} // namespace
