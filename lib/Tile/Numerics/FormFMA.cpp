//===- FormFMA.cpp - Fuse products into the sums that use them ------------===//
//
// Before:  %p = arith.mulf %a, %b : f32
//          %y = arith.addf %p, %c : f32
// After:   %y = math.fma %a, %b, %c : f32
//
// Runs before narrow floats are widened, since each of their ops must round.
//
//===----------------------------------------------------------------------===//

#include "Expand.h"
#include "PassIncludes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FORMFMA
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile::numerics;

/// The factors of `value`, if it is a product that nothing else uses.
static std::optional<std::pair<Formula, Formula>> getFactors(Formula formula) {
  auto product = Value(formula).getDefiningOp<arith::MulFOp>();
  if (!product || !product->hasOneUse())
    return std::nullopt;
  return {{Formula(formula.getFormulaContext(), product.getLhs()),
           Formula(formula.getFormulaContext(), product.getRhs())}};
}

static Expansion fuse(Operation *op, ArrayRef<Formula> operands) {
  Formula x = operands[0];
  if (!isa<Float32Type, Float64Type>(x.getElementType()))
    return {};
  if (!x.getFormulaContext().hasFMA())
    return isa<math::FmaOp>(op) ? mulAdd(x, operands[1], operands[2])
                                : Expansion();
  if (!isa<arith::AddFOp, arith::SubFOp>(op))
    return {};

  Formula y = operands[1];
  bool subtracts = isa<arith::SubFOp>(op);
  if (auto factors = getFactors(x))
    return mulAdd(factors->first, factors->second, subtracts ? -y : y);
  if (auto factors = getFactors(y))
    return mulAdd(subtracts ? -factors->first : factors->first, factors->second,
                  x);
  return {};
}

namespace {

struct FormFMAPass : tile::impl::FormFMABase<FormFMAPass> {
  void runOnOperation() override { expandOps(getOperation(), fuse); }
};

} // namespace
