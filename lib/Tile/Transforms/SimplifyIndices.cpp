//===- SimplifyIndices.cpp - Simplify integers by their ranges ------------===//
//
// Before:
//   tile.parallel (%i) in (64) {
//     %row = arith.floordivsi %i, %c4
//     %inside = arith.cmpi slt, %row, %c16
// After:
//   tile.parallel (%i) in (64) {
//     %row = arith.divsi %i, %c4
//     %inside = arith.constant true
//
// Needs no earlier pass. --canonicalize then removes the branches that it
// decided.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SIMPLIFYINDICES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static Value simplifyDivision(IndexAnalysis &analysis, Operation *op) {
  KernelBuilder b(op);
  b.setLoc(op->getLoc());
  Value dividend = op->getOperand(0);
  Value divisor = op->getOperand(1);
  LinearExpr lhs = analysis.getExpr(dividend);
  LinearExpr rhs = analysis.getExpr(divisor);
  if (!analysis.isNonNegative(lhs, op->getBlock()) ||
      !analysis.isNonNegative(rhs, op->getBlock()))
    return {};
  bool isQuotient = isa<arith::FloorDivSIOp, arith::DivSIOp>(op);
  if (analysis.isNonNegative(rhs - 1 - lhs, op->getBlock()))
    return isQuotient ? b.constant(dividend.getType(), 0) : dividend;
  if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    return {};
  return isQuotient ? b.div(dividend, divisor) : b.rem(dividend, divisor);
}

/// A simpler value for `op`'s result, or null.
static Value simplify(IndexAnalysis &analysis, Operation *op) {
  KernelBuilder b(op);
  if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
    std::optional<bool> outcome = analysis.decide(comparison);
    return outcome ? b.boolean(*outcome) : Value();
  }
  if (isa<arith::FloorDivSIOp, arith::DivSIOp, ModOp, arith::RemSIOp>(op))
    return simplifyDivision(analysis, op);
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
    for (unsigned larger : {0, 1})
      if (analysis.isNonNegative(
              analysis.getExpr(op->getOperand(larger)) -
                  analysis.getExpr(op->getOperand(1 - larger)),
              op->getBlock()))
        return op->getOperand(isa<arith::MaxSIOp>(op) ? larger : 1 - larger);
  return {};
}

static void simplifyKernel(KernelOp kernel) {
  IndexAnalysis analysis;
  SmallVector<std::pair<Value, Value>> replacements;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto space = dyn_cast<IterationSpaceOpInterface>(op)) {
      KernelBuilder b(op);
      for (auto [coordinate, extent] :
           llvm::zip(space.getCoordinates(), space.getStaticExtents()))
        if (extent == 1 && !coordinate.use_empty())
          replacements.emplace_back(coordinate,
                                    b.constant(coordinate.getType(), 0));
    }
    if (op->getNumResults() != 1 ||
        !op->getResultTypes()[0].isSignlessInteger())
      return;
    // In program order, this keeps the analysis from recursing deeply.
    analysis.getRange(op->getResult(0));
    if (Value simpler = simplify(analysis, op))
      replacements.emplace_back(op->getResult(0), simpler);
  });
  // Backwards, since a replacement may itself be replaced.
  for (auto [value, simpler] : llvm::reverse(replacements))
    value.replaceAllUsesWith(simpler);
}

namespace {

struct SimplifyIndicesPass
    : tile::impl::SimplifyIndicesBase<SimplifyIndicesPass> {
  void runOnOperation() override {
    llvm::for_each(collect<KernelOp>(getOperation()), simplifyKernel);
  }
};

} // namespace
