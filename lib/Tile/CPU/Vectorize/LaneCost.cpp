//===- LaneCost.cpp - Whether and how well a loop runs on SIMD lanes ------===//

#include "Vectorize/LaneCost.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Vectorize/LaneWindows.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

static bool canWiden(Operation *op, const Lanes &lanes) {
  auto isUniform = [&](Value value) { return lanes.isUniform(value); };
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return llvm::all_of(loop->getOperands().take_front(3), isUniform);
  if (auto update = dyn_cast<AccumulateOp>(op)) {
    LanePattern pattern = lanes.getPattern(update);
    return pattern == LanePattern::Uniform ||
           (pattern == LanePattern::Contiguous &&
            getScope(update.getBuffer()) != Scope::Global);
  }
  if (isa<AllocOp>(op))
    return cast<AllocOp>(op).getType().getNumElements() <= 4096;
  return isa<LoadOp, StoreOp, PrefetchOp, scf::IfOp, scf::YieldOp,
             arith::ConstantOp>(op) ||
         (op->hasTrait<OpTrait::Elementwise>() &&
          !llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>));
}

bool tile::canVectorize(ParallelOp loop, const Lanes &lanes) {
  return !findObstacle(loop, lanes);
}

Operation *tile::findObstacle(ParallelOp loop, const Lanes &lanes) {
  Operation *obstacle = nullptr;
  contains(loop, [&](Operation *op) {
    if (op != loop && !canWiden(op, lanes))
      obstacle = op;
    return obstacle != nullptr;
  });
  return obstacle;
}

/// What a loop of unknown length is taken to run.
constexpr int64_t typicalTrips = 32;
constexpr int64_t maxCost = int64_t(1) << 30;

static int64_t getTrips(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    return trips ? static_cast<int64_t>(trips->getLimitedValue(maxCost))
                 : typicalTrips;
  }
  return isa<scf::WhileOp, ParallelOp>(op) ? typicalTrips : 1;
}

static int64_t getOpCost(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      op->hasTrait<OpTrait::IsTerminator>())
    return 0;
  if (isa<math::MathDialect>(op->getDialect()) &&
      !isa<math::AbsFOp, math::AbsIOp, math::FmaOp>(op))
    return 16;
  // A conversion of one narrow float costs as much as a whole vector's.
  if (isa<SaturateOp, arith::TruncFOp, arith::ExtFOp, arith::DivFOp>(op))
    return 3;
  // Index arithmetic is mostly absorbed by addressing.
  bool isIndex =
      op->getNumResults() == 1 && op->getResultTypes()[0].isSignlessInteger();
  return isIndex ? 1 : 2;
}

static int64_t sumCosts(Block *block,
                        function_ref<int64_t(Operation *)> getCost) {
  int64_t cost = 0;
  for (Operation &op : *block) {
    cost += getCost(&op);
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        cost += getTrips(&op) * sumCosts(&inner, getCost);
    cost = std::min(cost, maxCost);
  }
  return cost;
}

int64_t tile::estimateCost(Block *block) { return sumCosts(block, getOpCost); }

bool tile::mayOutrunEstimate(Operation *root) {
  IndexAnalysis analysis;
  return contains(root, [&](Operation *op) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (!loop || loop.getStaticTripCount())
      return isa<scf::WhileOp>(op);
    LinearExpr length = analysis.getExpr(loop.getUpperBound()) -
                        analysis.getExpr(loop.getLowerBound());
    int64_t step = getConstantIntValue(loop.getStep()).value_or(1);
    return analysis.getRange(length).max > BigInt(step) * (8 * typicalTrips);
  });
}

int64_t tile::estimateCost(Block *block,
                           const DenseMap<Operation *, double> &perTrip) {
  return sumCosts(block, [&](Operation *op) -> int64_t {
    if (auto loop = op->getParentOfType<scf::ForOp>(); perTrip.contains(loop))
      return 0;
    return getOpCost(op) +
           std::llround(perTrip.lookup(op) * static_cast<double>(getTrips(op)));
  });
}

int64_t tile::estimateVectorCost(ParallelOp loop, unsigned dim, int64_t width) {
  BlockArgument coordinate = loop.getCoordinates()[dim];
  Lanes lanes(coordinate, width);
  return sumCosts(loop.getBody(), [&](Operation *op) {
    auto access = dyn_cast<AccessOpInterface>(op);
    if (!access || lanes.getPattern(access) != LanePattern::Scattered)
      return getOpCost(op);
    std::optional<LaneWindows> windows =
        LaneWindows::find(access, lanes, coordinate, width);
    return (isa<LoadOp>(op) ? 4 : 7) * (windows ? windows->getCount() : width);
  });
}
