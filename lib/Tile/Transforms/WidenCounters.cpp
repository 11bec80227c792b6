//===- WidenCounters.cpp - Keep loop counters from overflowing ------------===//
//
// The last step of `for i in range(0, n, 128)` passes `n`, and may pass the
// largest 32-bit integer too. Such a loop counts in 64 bits.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_WIDENCOUNTERS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool mayOverflow(IndexAnalysis &analysis, scf::ForOp loop) {
  Type type = loop.getInductionVar().getType();
  return !type.isIndex() && type.getIntOrFloatBitWidth() < 64 &&
         !analysis.isNonNegative(LinearExpr(Interval::of(type).max) + 1 -
                                     analysis.getExpr(loop.getUpperBound()) -
                                     analysis.getExpr(loop.getStep()),
                                 loop->getBlock());
}

static void widen(scf::ForOp loop) {
  KernelBuilder b(loop);
  for (OpOperand &bound : loop->getOpOperands().take_front(3))
    bound.set(b.resize(bound.get(), b.getI64Type()));
  Value counter = loop.getInductionVar();
  Type narrow = counter.getType();
  counter.setType(b.getI64Type());
  b.setInsertionPointToStart(loop.getBody());
  Value index = b.named(b.resize(counter, narrow), getName(counter));
  counter.replaceAllUsesExcept(index, index.getDefiningOp());
  counter.setLoc(withName(counter.getLoc(), "counter"));
}

namespace {

struct WidenCountersPass : tile::impl::WidenCountersBase<WidenCountersPass> {
  void runOnOperation() override {
    IndexAnalysis analysis;
    SmallVector<scf::ForOp> loops;
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      for (scf::ForOp loop : collect<scf::ForOp>(kernel))
        if (mayOverflow(analysis, loop))
          loops.push_back(loop);
    llvm::for_each(loops, widen);
  }
};

} // namespace
