//===- MarkNoWrap.cpp - Mark arithmetic that cannot overflow --------------===//
//
// Before:
//   tile.kernel (%bx) in (4) {
//     %row = arith.muli %bx, %c7 : i32
// After:
//   tile.kernel (%bx) in (4) {
//     %row = arith.muli %bx, %c7 overflow<nsw> : i32
//
// Runs after --tile-flatten-accesses, and before kernels are outlined, while
// block and thread indices have their ranges.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Programs.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MARKNOWRAP
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct MarkNoWrapPass : tile::impl::MarkNoWrapBase<MarkNoWrapPass> {
  void runOnOperation() override {
    IndexAnalysis analysis;
    for (func::FuncOp program : getPrograms(getOperation()))
      program.walk([&](Operation *op) {
        llvm::TypeSwitch<Operation *>(op)
            .Case<arith::AddIOp, arith::SubIOp, arith::MulIOp>([&](auto math) {
              if (math.getType().isSignlessInteger() && analysis.isExact(op))
                math.setOverflowFlags(arith::IntegerOverflowFlags::nsw);
            });
      });
  }
};

} // namespace
