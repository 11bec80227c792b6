//===- Interior.cpp - Where a loop needs no guards ------------------------===//

#include "Tile/Utils/Interior.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;
using Predicate = arith::CmpIPredicate;

/// Whether a branch only protects its first arm.
static bool isGuard(scf::IfOp branch) {
  return !branch.elseBlock() ||
         llvm::all_of(branch.elseBlock()->without_terminator(),
                      llvm::IsaPred<arith::ConstantOp>);
}

/// Adds `condition` and what it joins with `and`, each once.
static void gatherTerms(Value condition, SetVector<Value> &terms) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>();
      terms.insert(condition) && both)
    for (Value operand : both->getOperands())
      gatherTerms(operand, terms);
}

Interior::Interior(ParallelOp loop) : loop(loop) {
  Lanes lanes(loop.getCoordinates()[0], Lanes::unaligned);
  loop.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<scf::IfOp, arith::SelectOp>(op))
      return;
    auto branch = dyn_cast<scf::IfOp>(op);
    SetVector<Value> conditions;
    gatherTerms(op->getOperand(0), conditions);
    for (Value condition : conditions)
      consider(lanes, condition, branch && isGuard(branch));
  });
}

static bool isOrdering(Predicate predicate) {
  return llvm::is_contained(
      {Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge},
      predicate);
}

static bool isUpperBound(Predicate predicate) {
  return predicate == Predicate::slt || predicate == Predicate::sle;
}

static Predicate mirror(Predicate predicate) {
  switch (predicate) {
  case Predicate::slt:
    return Predicate::sgt;
  case Predicate::sle:
    return Predicate::sge;
  case Predicate::sgt:
    return Predicate::slt;
  default:
    return Predicate::sle;
  }
}

void Interior::consider(const Lanes &lanes, Value condition, bool isGuard) {
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison || !isOrdering(comparison.getPredicate()) ||
      !canRecompute(condition, loop) ||
      llvm::any_of(guesses, [&](const Guess &guess) {
        return guess.comparison == comparison;
      }))
    return;

  Guess guess{comparison, true, comparison.getLhs(), comparison.getRhs(),
              comparison.getPredicate()};
  if (lanes.isUniform(condition)) {
    guess.moving = nullptr;
    if (isGuard)
      guesses.push_back(guess);
    return;
  }
  if (lanes.isUniform(guess.moving)) {
    std::swap(guess.moving, guess.bound);
    guess.predicate = mirror(guess.predicate);
  }
  if (!lanes.isUniform(guess.bound) ||
      lanes.getStride(guess.moving).value_or(0) <= 0)
    return;

  // `x >= 0` is expected to hold, but `x >= n` marks what lies past an edge.
  if (!isUpperBound(guess.predicate) && !isZeroInteger(guess.bound)) {
    guess.outcome = false;
    guess.predicate = arith::invertPredicate(guess.predicate);
  }
  // A guess that fails at the first iteration would leave no interior at all.
  IndexAnalysis analysis;
  LinearExpr moving = analysis.getExpr(guess.moving);
  Value coordinate = loop.getCoordinates()[0];
  Interval start = analysis.getRange(
      moving - LinearExpr(coordinate) * moving.getCoefficient(coordinate) -
      analysis.getExpr(guess.bound));
  if (isUpperBound(guess.predicate) ? start.min >= -1 : start.max < 0)
    return;
  // The distance to the bound must itself have a type.
  if (!Interval::of(IntegerType::get(loop.getContext(), 63)).contains(start))
    return;
  guess.stride = *lanes.getStride(guess.moving);
  guesses.push_back(guess);
}

bool Interior::hasEdge() const {
  return llvm::any_of(guesses, [](const Guess &guess) { return guess.moving; });
}

Interior::Limits Interior::buildLimits(KernelBuilder &b) {
  Value coordinate = loop.getCoordinates()[0];
  IRMapping first;
  first.map(coordinate, b.constant(coordinate.getType(), 0));
  IndexAnalysis analysis;
  Limits limits;

  // How many iterations keep `start + stride * j` within `bound`.
  auto countUpTo = [&](Value start, int64_t stride, Value bound,
                       bool inclusive) {
    LinearExpr room = analysis.getExpr(bound) - analysis.getExpr(start);
    Type type = start.getType();
    if (!analysis.fits(room + stride, type, b.getInsertionBlock()) ||
        !analysis.fits(room, type, b.getInsertionBlock()))
      type = b.getI64Type();
    Value count = b.sub(b.resize(bound, type), b.resize(start, type));
    count = b.add(count, b.number(stride - (inclusive ? 0 : 1)));
    limits.counts.push_back(b.div(count, b.number(stride)));
  };

  for (Guess &guess : guesses) {
    if (!guess.moving || !isUpperBound(guess.predicate))
      limits.condition =
          b.both(limits.condition, recompute(b, guess.comparison, loop, first));
    if (!guess.moving)
      continue;
    Value start = recompute(b, guess.moving, loop, first);
    if (isUpperBound(guess.predicate)) {
      countUpTo(start, guess.stride, recompute(b, guess.bound, loop, first),
                guess.predicate == Predicate::sle);
      continue;
    }
    // A lower bound holds until the value wraps, which an upper one rules out.
    bool isCapped = llvm::any_of(guesses, [&](const Guess &other) {
      return other.moving == guess.moving && isUpperBound(other.predicate);
    });
    if (!isCapped &&
        analysis.getExpr(guess.moving).getCoefficient(coordinate) == 0)
      countUpTo(
          start, guess.stride,
          b.constant(start.getType(),
                     static_cast<int64_t>(Interval::of(start.getType()).max)),
          false);
  }
  return limits;
}

Value Interior::buildCount(KernelBuilder &b, OpFoldResult extent) {
  Limits limits = buildLimits(b);
  Value count = b.materialize(extent);
  for (Value limit : limits.counts)
    count = b.min(limit, count);
  count =
      b.resize(b.max(count, b.number(0)), loop.getCoordinates()[0].getType());
  if (!limits.condition)
    return count;
  return b.select(limits.condition, count, b.constant(count.getType(), 0));
}

Value Interior::buildCondition(KernelBuilder &b, int64_t count) {
  Limits limits = buildLimits(b);
  for (Value limit : limits.counts)
    limits.condition = b.both(
        limits.condition, b.compare(Predicate::sge, limit, b.number(count)));
  return limits.condition;
}

void Interior::assume(ParallelOp copy, const IRMapping &mapping) const {
  KernelBuilder b(copy);
  for (const Guess &guess : guesses)
    replaceAllUsesInRegionWith(
        mapping.lookupOrDefault(guess.comparison->getResult(0)),
        b.boolean(guess.outcome), copy.getRegion());
}
