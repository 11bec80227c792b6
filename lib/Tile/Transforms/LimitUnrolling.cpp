//===- LimitUnrolling.cpp - Drop the hints that would swamp a compiler ----===//
//
// Nested hints multiply: three loops of 64 trips ask for a quarter of a million
// copies of their body. Inner loops gain the most, so they are served first.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LIMITUNROLLING
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// In ops. A GPU needs more, since only unrolled loops can index registers.
constexpr int64_t cpuBudget = 4096;
constexpr int64_t gpuBudget = 32768;

/// Roughly how many ops `op` becomes, apart from those inside it.
static int64_t getWeight(Operation *op) {
  if (isa<GemmOp>(op))
    return 512;
  return isa_and_present<math::MathDialect>(op->getDialect()) ? 16 : 1;
}

/// How many copies unrolling could make. Bounds that depend on an outer counter
/// become constant once that loop is unrolled; others never do.
static int64_t getCopies(IndexAnalysis &analysis, scf::ForOp loop) {
  BigInt span = analysis
                    .getRange(analysis.getExpr(loop.getUpperBound()) -
                              analysis.getExpr(loop.getLowerBound()))
                    .max;
  if (!loop.getStaticTripCount() && span > gpuBudget)
    return 1;
  BigInt step(getConstantIntValue(loop.getStep()).value_or(1));
  return static_cast<int64_t>(
      std::clamp(ceilDiv(span, step), BigInt(1), BigInt(gpuBudget)));
}

/// Returns the size of `op` with the hints that it keeps.
static int64_t limit(IndexAnalysis &analysis, Operation *op, int64_t budget) {
  int64_t size = getWeight(op);
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      size += limit(analysis, &inner, budget);
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || !loop->hasAttr(attr::unroll))
    return size;
  if (int64_t unrolled = size * getCopies(analysis, loop); unrolled <= budget)
    return unrolled;
  loop->removeAttr(attr::unroll);
  reportMissed(loop.getLoc(), "unroll",
               "this loop is not unrolled, because its code would be too long");
  return size;
}

namespace {

struct LimitUnrollingPass : tile::impl::LimitUnrollingBase<LimitUnrollingPass> {
  void runOnOperation() override {
    IndexAnalysis analysis;
    bool isGPU = TargetAttr::lookup(getOperation()).isGPU();
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      limit(analysis, kernel, isGPU ? gpuBudget : cpuBudget);
  }
};

} // namespace
