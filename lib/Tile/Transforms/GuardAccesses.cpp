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
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_GUARDACCESSES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void report(IndexAnalysis &analysis, AccessOpInterface access) {
  SmallVector<OpFoldResult> sizes = getSizes(access.getBuffer());
  for (auto [dim, index] : llvm::enumerate(access.getIndices())) {
    LinearExpr at = analysis.getExpr(index);
    bool mayBeLow = !analysis.isNonNegative(at, access->getBlock());
    bool mayBeHigh = !analysis.isNonNegative(
        analysis.getExpr(sizes[dim]) - 1 - at, access->getBlock());
    if (!mayBeLow && !mayBeHigh)
      continue;
    std::optional<int64_t> size = getConstantIntValue(sizes[dim]);
    std::string fault = mayBeLow ? "be negative" : "";
    if (mayBeHigh)
      fault += (mayBeLow ? " or reach " : "reach ") +
               (size ? std::to_string(*size) : "its dynamic size");
    reportChoice(access.getLoc(), "guard",
                 describe(access.getBuffer(), "a buffer") +
                     " keeps a bounds check: its index in dimension " +
                     Twine(dim) + " may " + fault);
  }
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
      if (wantsRemarks(access))
        report(analysis, access);
      SmallVector<Value> checks = buildBoundsChecks(analysis, access);
      if (!isTile || !checks.empty())
        guards.emplace_back(access, checks);
    }
    for (auto &[access, checks] : guards)
      guardAccess(access, checks);
  }
};

} // namespace
