//===- WidenFloats.cpp - Compute on narrow floats in f32 ------------------===//
//
// Before:  %sum = arith.addf %a, %b : f16
// After:   the same on f32, between arith.extf and arith.truncf.
//
// f32 has more than twice the precision of any narrow float, so rounding a sum,
// product, quotient or root through it is the same as rounding once.
//
//===----------------------------------------------------------------------===//

#include "Expand.h"
#include "PassIncludes.h"
#include "Tile/Utils/Accumulators.h"

namespace mlir::tile {
#define GEN_PASS_DEF_WIDENFLOATS
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile::numerics;
using mlir::tile::isNarrowFloat;

static bool isMinOrMax(Operation *op) {
  return isa<arith::MaxNumFOp, arith::MinNumFOp, arith::MaximumFOp,
             arith::MinimumFOp>(op);
}

/// Whether a GPU has `op` for 16-bit floats.
static bool hasHalfInstruction(Operation *op) {
  return isMinOrMax(op) || isa<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                               arith::NegFOp, arith::CmpFOp, math::AbsFOp>(op);
}

/// Whether the result always fits the type of the operands.
static bool neverRounds(Operation *op) {
  return isMinOrMax(op) ||
         isa<arith::NegFOp, math::AbsFOp, math::CopySignOp, math::FloorOp,
             math::CeilOp, math::TruncOp, math::RoundOp, math::RoundEvenOp>(op);
}

namespace {

class Widener {
public:
  Expansion operator()(Operation *op, ArrayRef<Formula> operands);

private:
  Expansion getKnownWide(Formula x);
  Formula widen(Formula x);
  Formula computeWide(Operation *op, ArrayRef<Formula> operands);

  /// The f32 behind each narrow value that was not rounded from it.
  DenseMap<Value, Value> exact;
};

} // namespace

/// `x` in f32, if that takes no conversion at run time.
Expansion Widener::getKnownWide(Formula x) {
  FormulaContext &where = x.getFormulaContext();
  if (Value wide = exact.lookup(x))
    return Formula(where, wide);
  if (auto number = dyn_cast_if_present<FloatAttr>(getUniformConstant(x)))
    return constant(x, x.withElement(where.builder.getF32Type()),
                    number.getValueAsDouble());
  return {};
}

Formula Widener::widen(Formula x) {
  if (!isNarrowFloat(x.getType()))
    return x;
  if (Expansion wide = getKnownWide(x))
    return *wide;
  return castSigned(x, x.getBuilder().getF32Type());
}

Formula Widener::computeWide(Operation *op, ArrayRef<Formula> operands) {
  FormulaContext &where = operands[0].getFormulaContext();
  // The sum in an fma needs more than twice the precision.
  Type wide = isa<math::FmaOp>(op) ? Type(where.builder.getF64Type())
                                   : where.builder.getF32Type();
  SmallVector<Value> arguments;
  for (Formula operand : operands)
    arguments.push_back(operand.isFloat() ? castSigned(widen(operand), wide)
                                          : operand);
  Operation *clone = where.builder.clone(*op);
  clone->setOperands(arguments);
  Formula result(where, clone->getResult(0));
  if (result.isFloat())
    clone->getResult(0).setType(result.withElement(wide));
  return result;
}

Expansion Widener::operator()(Operation *op, ArrayRef<Formula> operands) {
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  Formula x = operands[0];

  if (isa<arith::SelectOp>(op)) {
    auto isKnown = [&](Value arm) {
      return exact.contains(arm) || getUniformConstant(arm);
    };
    if (isNarrowFloat(element) && llvm::all_of(operands.drop_front(), isKnown))
      exact[result] = computeWide(op, operands);
    return {};
  }
  if (!isNarrowFloat(x.getType()) || isa<arith::BitcastOp>(op))
    return {};
  if (isa<arith::ExtFOp>(op) && !isNarrowFloat(element)) {
    Expansion wide = getKnownWide(x);
    return wide ? castSigned(*wide, element) : Expansion();
  }
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return castSigned(widen(x), element);
  if (x.getTarget().isGPU() && x.getWidth() == 16 && hasHalfInstruction(op))
    return {};

  Formula wide = computeWide(op, operands);
  if (!wide.isFloat())
    return wide;
  // An 8-bit result may still saturate.
  if (neverRounds(op) && x.getWidth() == 16)
    exact[result] = wide;
  return castSigned(wide, element);
}

namespace {

struct WidenFloatsPass : tile::impl::WidenFloatsBase<WidenFloatsPass> {
  void runOnOperation() override { expandOps(getOperation(), Widener()); }
};

} // namespace
