//===- ExpandIEEE.cpp - Round in a given direction ------------------------===//
//
// Before:  %p = tile.ieee mul rn %a, %b : f32
//          %y = tile.ieee add ru %p, %c : f32
// After:   %p = arith.mulf %a, %b : f32
//          %y = func.call @add_ru_float32(%p, %c)
//
// A GPU has an instruction for each direction, so there the ops stay. A CPU
// rounds to nearest, finds out on which side of that the exact result lies, and
// steps to the neighbour if it must.
//
// Runs after --tile-form-fma, which would fuse the ops that it leaves, and
// before --tile-widen-floats.
//
//===----------------------------------------------------------------------===//

#include "Expand.h"
#include "Helpers.h"
#include "PassIncludes.h"

#include <cmath>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDIEEE
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile::numerics;
using mlir::tile::IEEEKind;
using mlir::tile::IEEEOp;
using mlir::tile::RoundingDirection;

/// `a * b + c`, rounded once on any CPU.
static Formula fused(Formula a, Formula b, Formula c) {
  return a.getFormulaContext().hasFMA() ? mulAdd(a, b, c)
                                        : callLibm("fma", {a, b, c});
}

static Formula roundToNearest(IEEEKind kind, ArrayRef<Formula> x) {
  switch (kind) {
  case IEEEKind::Add:
    return x[0] + x[1];
  case IEEEKind::Mul:
    return x[0] * x[1];
  case IEEEKind::Div:
    return x[0] / x[1];
  case IEEEKind::Sqrt:
    return x[0].emit<math::SqrtOp>(x[0]);
  case IEEEKind::Fma:
    return fused(x[0], x[1], x[2]);
  }
  llvm_unreachable("unknown operation");
}

//===----------------------------------------------------------------------===//
// The side on which the exact result lies
//===----------------------------------------------------------------------===//

namespace {

/// Whether the exact result is below the nearest, and whether it is above.
/// Neither holds if it is that, or if an operand is not finite.
struct Side {
  Formula below;
  Formula above;
};

} // namespace

static Formula hasSign(Formula x) { return toBits(x) < 0; }

/// Compares `a * b` with `c`, given `c` and its negation. A fused difference
/// keeps its sign when it underflows, and an exact zero is positive as long as
/// its terms are not both -0.
static Side compareProduct(Formula a, Formula b, Formula c, Formula minusC) {
  auto isNegative = [](Formula x) { return hasSign(x) & (x <= 0); };
  Formula below = isNegative(fused(a, b, minusC)).named("below");
  return {below, isNegative(fused(-a, b, c)).named("above")};
}

/// `a + b - sum` exactly, where `sum` is the nearest to `a + b`.
static Formula getSumError(Formula a, Formula b, Formula sum) {
  Formula leads = magnitude(a) > magnitude(b);
  Formula larger = select(leads, a, b);
  Formula smaller = select(leads, b, a);
  return (smaller - (sum - larger)).named("error");
}

/// `c - nearest` is `high + low` exactly. If `low` is not zero, then wherever
/// `a * b + high` comes near to `-low` it needs no rounding, so comparing the
/// two tells the side. Scaling keeps that sum from underflowing, and `high`
/// from overflowing.
static Side compareFused(Formula a, Formula b, Formula c, Formula nearest) {
  const llvm::fltSemantics &format =
      cast<FloatType>(a.getElementType()).getFloatSemantics();
  auto digits = static_cast<int>(APFloat::semanticsPrecision(format));
  double tiny =
      std::ldexp(1.0, APFloat::semanticsMinExponent(format) + digits + 6);
  Formula gap = c - nearest;
  Formula isTiny = magnitude(gap) < tiny;
  isTiny = isTiny & (getSumError(c, -nearest, gap) != 0);
  Formula scale = constant(a, a.getType(), 1);
  scale = select(magnitude(gap) == HUGE_VAL, 0.25, scale);
  scale = select(isTiny, std::ldexp(1.0, (2 * digits) + 2), scale);
  a = a * scale.named("scale");
  c = c * scale;
  nearest = nearest * scale;

  Formula high = (c - nearest).named("high");
  Formula low = getSumError(c, -nearest, high);
  Formula hasLow = magnitude(low) > 0;
  Side simple = compareProduct(a, b, nearest - c, high);
  Formula error = fused(a, b, high) + low;
  Formula below = select(hasLow, error < 0, simple.below);
  return {below, select(hasLow, error > 0, simple.above)};
}

static Side findSide(IEEEKind kind, ArrayRef<Formula> x, Formula nearest) {
  auto opposite = [](Side side) { return Side{side.above, side.below}; };
  switch (kind) {
  case IEEEKind::Add: {
    Formula error = getSumError(x[0], x[1], nearest);
    return {(error < 0), (error > 0)};
  }
  case IEEEKind::Mul:
    return compareProduct(x[0], x[1], nearest, -nearest);
  case IEEEKind::Div: {
    Formula dividend = copySign(x[0], nearest);
    Formula divisor = magnitude(x[1]);
    return opposite(compareProduct(nearest, divisor, dividend, -dividend));
  }
  case IEEEKind::Sqrt: {
    Formula square = magnitude(x[0]);
    return opposite(compareProduct(nearest, nearest, square, -square));
  }
  case IEEEKind::Fma:
    return compareFused(x[0], x[1], x[2], nearest);
  }
  llvm_unreachable("unknown operation");
}

//===----------------------------------------------------------------------===//
// Rounding
//===----------------------------------------------------------------------===//

/// The nearest, except that terms which cancel give -0, as they do when they
/// are rounded down.
static Formula roundToNearestBelow(IEEEKind kind, ArrayRef<Formula> x) {
  if (kind != IEEEKind::Add && kind != IEEEKind::Fma)
    return roundToNearest(kind, x);
  SmallVector<Formula, 3> negated(x);
  negated.front() = -x.front();
  negated.back() = -x.back();
  return -roundToNearest(kind, negated);
}

static Formula roundToward(RoundingDirection direction, IEEEKind kind,
                           ArrayRef<Formula> x) {
  Formula nearest = direction == RoundingDirection::Down
                        ? roundToNearestBelow(kind, x)
                        : roundToNearest(kind, x);
  Side side = findSide(kind, x, nearest.named("nearest"));
  Formula bits = toBits(nearest);
  Formula isNegative = bits < 0;
  // One more in the bits is one step further from zero.
  Formula smaller = bits - 1;
  Formula moved = bits;
  if (direction == RoundingDirection::Zero)
    moved = select(select(isNegative, side.above, side.below), smaller, bits);
  else if (direction == RoundingDirection::Up)
    moved = select(side.above, select(isNegative, smaller, bits + 1), bits);
  else
    moved = select(side.below, select(isNegative, bits + 1, smaller), bits);
  return fromBits(moved, nearest.getElementType());
}

/// An f32 from which a narrower float rounds as it would from the exact result:
/// if that is no f32, its neighbour with the odd last bit.
static Formula roundFusedToOdd(ArrayRef<Formula> x) {
  Formula nearest = fused(x[0], x[1], x[2]).named("nearest");
  Side side = compareFused(x[0], x[1], x[2], nearest);
  Formula bits = toBits(nearest);
  Formula isTooLarge = select(bits < 0, side.above, side.below);
  Formula odd = select(isTooLarge, bits - 1, bits) | 1;
  return fromBits(select(side.below | side.above, odd, bits),
                  nearest.getElementType());
}

/// f32 has enough digits that rounding a quotient or a root twice does no harm.
static Expansion expandNarrow(IEEEOp op, ArrayRef<Formula> operands) {
  IEEEKind kind = op.getKind();
  Formula x = operands[0];
  bool isGPU = x.getTarget().isGPU();
  if (!isGPU ? kind != IEEEKind::Fma
             : kind == IEEEKind::Add || kind == IEEEKind::Mul)
    return roundToNearest(kind, operands);
  if (isGPU && kind == IEEEKind::Fma)
    return {};
  SmallVector<Formula> wide = llvm::map_to_vector(operands, [](Formula each) {
    return castSigned(each, each.getBuilder().getF32Type());
  });
  Type type = wide[0].getType();
  Formula result =
      isGPU ? x.emit<IEEEOp>(type, kind, op.getDirection(),
                             llvm::to_vector_of<Value>(wide))
            : callHelper("fma_to_odd_" + spell(type), wide, roundFusedToOdd);
  return castSigned(result, x.getElementType());
}

static Expansion expandIEEE(Operation *any, ArrayRef<Formula> operands) {
  auto op = dyn_cast<IEEEOp>(any);
  if (!op)
    return {};
  Formula x = operands[0];
  if (x.getWidth() < 32)
    return expandNarrow(op, operands);
  if (x.getTarget().isGPU())
    return {};
  IEEEKind kind = op.getKind();
  RoundingDirection direction = op.getDirection();
  bool isNearest = direction == RoundingDirection::Nearest;
  if (isNearest && (kind != IEEEKind::Fma || x.getFormulaContext().hasFMA()))
    return roundToNearest(kind, operands);
  return callHelper(
      stringifyIEEEKind(kind) + "_" + stringifyRoundingDirection(direction) +
          "_" + spell(x.getType()),
      operands, [&](ArrayRef<Formula> parameters) {
        return isNearest ? roundToNearest(kind, parameters)
                         : roundToward(direction, kind, parameters);
      });
}

namespace {

struct ExpandIEEEPass : tile::impl::ExpandIEEEBase<ExpandIEEEPass> {
  void runOnOperation() override { expandOps(getOperation(), expandIEEE); }
};

} // namespace
