//===- GuardAccesses.cpp - Spell out the bounds rule ----------------------===//
//
// Before:
//   tile.store %x, %X[%i] : memref<100xf32>
// After:
//   scf.if %i < 100 {
//     tile.store %x, %X[%i] in_bounds : memref<100xf32>
//   }
//
// Runs after --tile-resolve-signature, which gives dynamic tensors their sizes,
// and after --tile-expand-collectives.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Bounds.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_GUARDACCESSES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Says which checks `op` keeps, if it touches `buffer` only where `given`
/// holds.
static void report(IndexAnalysis &analysis, Operation *op, Value buffer,
                   ValueRange indices, Value given = {}) {
  if (!wantsRemarks(op))
    return;
  SmallVector<OpFoldResult> sizes = getSizes(buffer);
  for (auto [dim, index] : llvm::enumerate(indices)) {
    LinearExpr at = analysis.getExpr(index);
    bool mayBeLow = !analysis.isNonNegativeIf(at, op->getBlock(), given);
    bool mayBeHigh = !analysis.isNonNegativeIf(
        analysis.getExpr(sizes[dim]) - 1 - at, op->getBlock(), given);
    if (!mayBeLow && !mayBeHigh)
      continue;
    std::optional<int64_t> size = getConstantIntValue(sizes[dim]);
    std::string fault = mayBeLow ? "be negative" : "";
    if (mayBeHigh)
      fault += (mayBeLow ? " or reach " : "reach ") +
               (size ? std::to_string(*size) : "its dynamic size");
    reportChoice(op->getLoc(), "guard",
                 describe(buffer, "a buffer") +
                     " keeps a bounds check: its index in dimension " +
                     Twine(dim) + " may " + fault);
  }
}

/// The copy of an element has a condition of its own, which takes the checks.
static void guardSource(IndexAnalysis &analysis, CopyElementOp copy) {
  report(analysis, copy, copy.getSource(), copy.getSourceIndices(),
         copy.getInside());
  KernelBuilder b(copy);
  Value given = copy.getInside();
  Value isInside = buildIsInsideBuffer(b, analysis, copy.getSource(),
                                       copy.getSourceIndices(), given);
  copy.setInBounds(true);
  if (isInside == given)
    return;
  copy.getInsideMutable().assign(isInside);
  // A read outside the tensor gives zero, and not the padding.
  if (Value padding = copy.getPadding())
    copy.getPaddingMutable().assign(
        b.select(given, b.constant(padding.getType(), 0), padding));
}

namespace {

struct GuardAccessesPass : tile::impl::GuardAccessesBase<GuardAccessesPass> {
  using Base::Base;

  void runOnOperation() override {
    // Guards move ops, so every question is asked before the first is placed.
    IndexAnalysis analysis;
    SmallVector<std::pair<AccessOpInterface, SmallVector<Value>>> guards;
    for (AccessOpInterface access :
         collect<AccessOpInterface>(getOperation())) {
      bool isTile = getScope(access.getBuffer()) != Scope::Global;
      if (access.getInBounds() || isTile != tiles)
        continue;
      if (failed(requireSizes(access)))
        return signalPassFailure();
      report(analysis, access, access.getBuffer(), access.getIndices());
      SmallVector<Value> checks = buildBoundsChecks(analysis, access);
      if (!isTile || !checks.empty())
        guards.emplace_back(access, checks);
    }
    for (CopyElementOp copy : collect<CopyElementOp>(getOperation())) {
      if (tiles || copy.getInBounds())
        continue;
      if (failed(requireShapes(copy)))
        return signalPassFailure();
      guardSource(analysis, copy);
    }
    for (auto &[access, checks] : guards)
      guardAccess(access, checks);
  }
};

} // namespace
