//===- LanePlan.cpp - Choose what goes into SIMD lanes --------------------===//

#include "Vectorize/LanePlan.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Vectorize/LaneCost.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t minSerialTrips = 4;
/// Their independence is checked in pairs.
constexpr size_t maxSerialAccesses = 32;

/// As many lanes as fill a register with the loop's widest data.
static int64_t chooseWidth(ParallelOp loop, unsigned dim) {
  Lanes lanes(loop.getCoordinates()[dim], Lanes::unaligned);
  unsigned widest = 2;
  loop.walk([&](Operation *op) {
    if (auto access = dyn_cast<AccessOpInterface>(op);
        access && (isa<CombineOpInterface>(op) ||
                   lanes.getPattern(access) != LanePattern::Uniform))
      widest = std::max(widest, getElementBytes(access.getBuffer().getType()));
    for (Value result : op->getResults())
      if (isa<FloatType>(result.getType()) && !lanes.isUniform(result))
        widest = std::max(widest, getElementBytes(result.getType()));
  });
  TargetAttr target = TargetAttr::lookup(loop);
  // Where the hardware widens float16, a register of float32 is the unit.
  bool computesHalves = contains(loop, [](Operation *op) {
    return op->hasTrait<OpTrait::Elementwise>() &&
           isa<FloatType>(op->getResultTypes()[0]);
  });
  if (computesHalves && target.hasFeature("f16c"))
    widest = std::max(widest, 4U);
  int64_t width = target.getVectorBytes() / widest;
  int64_t extent = loop.getStaticExtents()[dim];
  return ShapedType::isDynamic(extent)
             ? width
             : std::min<int64_t>(width, llvm::PowerOf2Ceil(extent));
}

std::optional<LanePlan> tile::choosePlan(ParallelOp loop) {
  std::optional<LanePlan> best;
  auto lowest = static_cast<double>(estimateCost(loop.getBody()));
  for (auto [dim, extent] : llvm::enumerate(loop.getStaticExtents())) {
    int64_t width = chooseWidth(loop, dim);
    Lanes lanes(loop.getCoordinates()[dim], width);
    if (width < 2 || !canVectorize(loop, lanes))
      continue;
    double filled = ShapedType::isDynamic(extent)
                        ? 1.0
                        : static_cast<double>(extent) /
                              static_cast<double>(llvm::alignTo(extent, width));
    double cost = static_cast<double>(estimateVectorCost(loop, dim, width)) /
                  (filled * static_cast<double>(width));
    if (cost <= lowest) {
      lowest = cost;
      best = LanePlan{static_cast<unsigned>(dim), width, cost};
    }
  }
  return best;
}

/// Whether `loop` is innermost, counts from zero, and could run in any order.
static bool hasIndependentTrips(scf::ForOp loop) {
  if (loop.getNumResults() != 0 || !isZeroInteger(loop.getLowerBound()) ||
      !isOneInteger(loop.getStep()) ||
      getConstantIntValue(loop.getUpperBound()).value_or(INT64_MAX) <
          minSerialTrips ||
      contains(loop, [&](Operation *op) {
        return op != loop && !isa<LoadOp, StoreOp, scf::IfOp>(op) &&
               !isPlainComputation(op);
      }))
    return false;
  IndexAnalysis analysis;
  SmallVector<Access> accesses = getAccesses(loop);
  return accesses.size() <= maxSerialAccesses &&
         llvm::all_of(accesses, [&](const Access &write) {
           return !write.writes ||
                  llvm::all_of(accesses, [&](const Access &other) {
                    return !mayConflict(write, other) ||
                           staysInIteration(analysis, write, other, loop);
                  });
         });
}

/// Builds, before `loop`, a parallel loop that does the same.
static ParallelOp copyAsParallel(scf::ForOp loop) {
  KernelBuilder b(loop);
  Value counter = loop.getInductionVar();
  return b.parallel(getAsOpFoldResult(loop.getUpperBound()),
                    [&](ValueRange at) {
                      at[0].setType(counter.getType());
                      at[0].setLoc(counter.getLoc());
                      IRMapping mapping;
                      mapping.map(counter, at[0]);
                      for (Operation &op : loop.getBody()->without_terminator())
                        b.clone(op, mapping);
                    });
}

void tile::parallelizeSerialLoops(KernelOp kernel) {
  SmallVector<scf::ForOp> candidates;
  DenseMap<Operation *, double> perTrip;
  for (scf::ForOp loop : collect<scf::ForOp>(kernel)) {
    if (!hasIndependentTrips(loop))
      continue;
    ParallelOp trial = copyAsParallel(loop);
    if (std::optional<LanePlan> plan = choosePlan(trial)) {
      candidates.push_back(loop);
      perTrip[loop] = plan->cost;
    }
    trial.erase();
  }
  DenseMap<Operation *, bool> isBetter;
  for (scf::ForOp loop : candidates)
    if (auto outer = loop->getParentOfType<ParallelOp>();
        outer && !isBetter.contains(outer)) {
      std::optional<LanePlan> plan = choosePlan(outer);
      isBetter[outer] = plan && plan->cost <= static_cast<double>(estimateCost(
                                                  outer.getBody(), perTrip));
    }
  for (scf::ForOp loop : candidates)
    if (!isBetter.lookup(loop->getParentOfType<ParallelOp>())) {
      copyAsParallel(loop);
      loop.erase();
    }
}
