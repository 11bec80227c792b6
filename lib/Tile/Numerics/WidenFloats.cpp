//===- WidenFloats.cpp - Compute on narrow floats in f32 ------------------===//
//
// Before:  %sum = arith.addf %a, %b : f16
// After:   the same on f32, between arith.extf and arith.truncf. On a CPU
//          those three go in a helper, such as @add_half8, unless the op's
//          neighbours or operands let it do less.
//
// f32 has more than twice the precision of any narrow float, so rounding a sum,
// product, quotient or root through it is the same as rounding once.
//
//===----------------------------------------------------------------------===//

#include "Expand.h"
#include "Helpers.h"
#include "PassIncludes.h"
#include "Tile/Utils/Accumulators.h"
#include "Tile/Utils/Programs.h"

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
  return isMinOrMax(op) ||
         isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
             arith::CmpFOp, math::AbsFOp, tile::IEEEOp>(op);
}

/// Whether the result always fits the type of the operands.
static bool neverRounds(Operation *op) {
  return isMinOrMax(op) ||
         isa<arith::NegFOp, math::AbsFOp, math::CopySignOp, math::FloorOp,
             math::CeilOp, math::TruncOp, math::RoundOp, math::RoundEvenOp>(op);
}

/// Whether `user` takes its narrow operands in f32.
static bool widensOperands(Operation *user) {
  return user->hasTrait<OpTrait::Elementwise>() &&
         !isa<arith::BitcastOp, arith::SelectOp>(user);
}

/// Whether `value` is a bfloat16 that is rounded only to be widened again,
/// which `--tile-expand-conversions` does without packing it.
static bool staysUnpacked(Value value) {
  Operation *op = value.getDefiningOp();
  return op && widensOperands(op) && getElementTypeOrSelf(value).isBF16() &&
         llvm::all_of(value.getUsers(), widensOperands);
}

/// As in `add_half8`.
static std::string getHelperName(Operation *op) {
  StringRef stem = op->getName().stripDialect();
  if (!isa<math::ErfOp>(op))
    stem.consume_back("f");
  return (stem + "_" + spell(op->getResult(0).getType())).str();
}

namespace {

class Widener {
public:
  Expansion operator()(Operation *op, ArrayRef<Formula> operands);

private:
  Expansion getKnownWide(Formula x);
  Formula widen(Formula x);
  Formula computeWide(Operation *op, ArrayRef<Formula> operands);
  bool standsAlone(Operation *op) const;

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
  clone->setLoc(where.loc);
  clone->setOperands(arguments);
  Formula result(where, clone->getResult(0));
  if (result.isFloat())
    clone->getResult(0).setType(result.withElement(wide));
  return result;
}

/// Whether `op` becomes the same instructions inside a helper, where later
/// passes see neither where its operands come from nor where its result goes.
bool Widener::standsAlone(Operation *op) const {
  Value result = op->getResult(0);
  auto flags = dyn_cast<arith::ArithFastMathInterface>(op);
  if ((flags && flags.getFastMathFlagsAttr() &&
       flags.getFastMathFlagsAttr().getValue() != arith::FastMathFlags::none) ||
      (isa<math::MathDialect>(op->getDialect()) && tile::allowsFastMath(op)))
    return false;
  if (staysUnpacked(result) ||
      (neverRounds(op) && llvm::any_of(result.getUsers(), [](Operation *user) {
         return user->hasTrait<OpTrait::Elementwise>();
       })))
    return false;
  return llvm::all_of(op->getOperands(), [&](Value operand) {
    return operand.getType() == result.getType() && !exact.contains(operand) &&
           !staysUnpacked(operand) && !getUniformConstant(operand) &&
           !(isMinOrMax(op) && isNeverNaN(operand));
  });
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
  // A GPU rounds pairs at once, so `--tile-pack-pairs` must see each rounding.
  if (!x.getTarget().isGPU() && standsAlone(op))
    return callHelper(getHelperName(op), operands,
                      [&](ArrayRef<Formula> parameters) {
                        return castSigned(computeWide(op, parameters), element);
                      });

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
