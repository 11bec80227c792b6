//===- IndexAnalysis.cpp - Linear forms and proofs about them -------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using Predicate = arith::CmpIPredicate;

/// Enough to chain a guard, two loop bounds and a division.
constexpr unsigned maxProofDepth = 4;
constexpr int maxProofSteps = 128;
/// Longer sums become atoms, which keeps the cost of a long chain linear.
constexpr size_t maxTerms = 12;

std::optional<CounterBounds> tile::getCounterBounds(Value value) {
  if (auto tile = value.getDefiningOp<LocateTileOp>())
    return CounterBounds{Builder(tile).getIndexAttr(0),
                         tile.getExtents()[tile.getDim()]};
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return std::nullopt;
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto space = dyn_cast<IterationSpaceOpInterface>(owner))
    return CounterBounds{Builder(owner).getIndexAttr(0),
                         space.getExtents()[argument.getArgNumber()]};
  if (auto loop = dyn_cast<PipelinedOp>(owner))
    return CounterBounds{loop.getLowerBound(), loop.getUpperBound()};
  auto loop = dyn_cast<scf::ForOp>(owner);
  if (loop && value == loop.getInductionVar() && !loop.getUnsignedCmp())
    return CounterBounds{loop.getLowerBound(), loop.getUpperBound()};
  return std::nullopt;
}

std::optional<int64_t> tile::getTripCount(scf::ForOp loop) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  if (!trips || !getConstantIntValue(loop.getLowerBound()) ||
      !trips->isIntN(62))
    return std::nullopt;
  return trips->getZExtValue();
}

/// The linear form of an op's result if its type had no limits.
std::optional<LinearExpr> IndexAnalysis::getUnwrappedExpr(Operation *op) {
  auto operand = [&](unsigned i) { return getExpr(op->getOperand(i)); };
  if (isa<arith::AddIOp>(op))
    return operand(0) + operand(1);
  if (isa<arith::SubIOp>(op))
    return operand(0) - operand(1);
  if (isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(op))
    return operand(0);
  if (isa<arith::ExtUIOp>(op) && getRange(operand(0)).min >= 0)
    return operand(0);
  if (isa<arith::MulIOp>(op)) {
    LinearExpr lhs = operand(0);
    LinearExpr rhs = operand(1);
    if (lhs.isConstant() || rhs.isConstant())
      return lhs.isConstant() ? rhs * lhs.getConstant()
                              : lhs * rhs.getConstant();
  }
  if (isa<arith::ShLIOp>(op)) {
    int64_t shift = getConstantIntValue(op->getOperand(1)).value_or(-1);
    if (shift >= 0 && shift < 62)
      return operand(0) * BigInt(int64_t(1) << shift);
  }
  return std::nullopt;
}

LinearExpr IndexAnalysis::getExpr(OpFoldResult mixed) {
  if (std::optional<int64_t> constant = getConstantIntValue(mixed))
    return *constant;
  auto value = cast<Value>(mixed);
  if (auto known = exprs.find(value); known != exprs.end())
    return known->second;

  LinearExpr expr(value);
  if (Operation *op = value.getDefiningOp()) {
    std::optional<LinearExpr> unwrapped = getUnwrappedExpr(op);
    if (unwrapped && unwrapped->getTerms().size() <= maxTerms &&
        fits(*unwrapped, value.getType(), op->getBlock()))
      expr = *unwrapped;
  }
  exprs.try_emplace(value, expr);
  return expr;
}

LinearExpr IndexAnalysis::getModularExpr(Value value) {
  LinearExpr expr = getExpr(value);
  for (size_t round = 0; round < maxTerms; ++round) {
    const auto *wrapped = llvm::find_if(expr.getTerms(), [&](const auto &term) {
      Operation *op = term.atom.getDefiningOp();
      return term.atom.getType() == value.getType() &&
             isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) &&
             getUnwrappedExpr(op);
    });
    if (wrapped == expr.getTerms().end())
      break;
    expr = expr + (*getUnwrappedExpr(wrapped->atom.getDefiningOp()) -
                   LinearExpr(wrapped->atom)) *
                      wrapped->coefficient;
  }
  return expr;
}

bool IndexAnalysis::isExact(Operation *op) {
  Type type = op->getResult(0).getType();
  if (std::optional<LinearExpr> unwrapped = getUnwrappedExpr(op))
    return fits(*unwrapped, type, op->getBlock());
  return isa<arith::MulIOp>(op) &&
         Interval::of(type).contains(getRange(op->getOperand(0)) *
                                     getRange(op->getOperand(1)));
}

bool IndexAnalysis::fits(const LinearExpr &expr, Type type, Block *block) {
  Interval limits = Interval::of(type);
  return isNonNegative(expr - limits.min, block) &&
         isNonNegative(LinearExpr(limits.max) - expr, block);
}

//===----------------------------------------------------------------------===//
// Facts
//===----------------------------------------------------------------------===//

/// What an atom's own definition says about it.
IndexAnalysis::Facts IndexAnalysis::getAtomFacts(Value atom) {
  LinearExpr self(atom);
  if (std::optional<CounterBounds> bounds = getCounterBounds(atom))
    return {self - getExpr(bounds->first), getExpr(bounds->limit) - 1 - self};

  Operation *op = atom.getDefiningOp();
  if (!isa_and_present<arith::MinSIOp, arith::MaxSIOp, arith::FloorDivSIOp,
                       arith::CeilDivSIOp, arith::DivSIOp, arith::DivUIOp,
                       ModOp>(op))
    return {};
  LinearExpr lhs = getExpr(op->getOperand(0));
  LinearExpr rhs = getExpr(op->getOperand(1));
  if (isa<arith::MinSIOp>(op))
    return {lhs - self, rhs - self};
  if (isa<arith::MaxSIOp>(op))
    return {self - lhs, self - rhs};
  if (getRange(rhs).min <= 0)
    return {};
  if (isa<ModOp>(op))
    return {rhs - 1 - self};
  if (!rhs.isConstant())
    return {};

  LinearExpr product = self * rhs.getConstant();
  if (isa<arith::CeilDivSIOp>(op))
    return {product - lhs, lhs + rhs - 1 - product};
  if (isa<arith::FloorDivSIOp>(op) || getRange(lhs).min >= 0)
    return {lhs - product, product + rhs - 1 - lhs};
  return {};
}

/// The expression that is non-negative where an ordering holds.
static LinearExpr getMargin(Predicate predicate, const LinearExpr &lhs,
                            const LinearExpr &rhs) {
  switch (predicate) {
  case Predicate::slt:
  case Predicate::ult:
    return rhs - lhs - 1;
  case Predicate::sle:
  case Predicate::ule:
    return rhs - lhs;
  case Predicate::sgt:
  case Predicate::ugt:
    return lhs - rhs - 1;
  default:
    return lhs - rhs;
  }
}

static bool isUnsigned(Predicate predicate) {
  return llvm::is_contained(
      {Predicate::ult, Predicate::ule, Predicate::ugt, Predicate::uge},
      predicate);
}

/// Booleans, each with the value that it is known to have.
using Conditions = SetVector<std::pair<Value, unsigned>>;

/// Adds `condition` and what follows from it, each once however often it is
/// used.
static void gatherConditions(Value condition, bool holds, Conditions &known) {
  if (!known.insert({condition, holds}))
    return;
  Operation *op = condition.getDefiningOp();
  if (holds ? isa_and_present<arith::AndIOp>(op)
            : isa_and_present<arith::OrIOp>(op))
    for (Value operand : op->getOperands())
      gatherConditions(operand, holds, known);
  if (isa_and_present<arith::XOrIOp>(op) &&
      matchPattern(op->getOperand(1), m_One()))
    gatherConditions(op->getOperand(0), !holds, known);
}

void IndexAnalysis::addCondition(Value condition, bool holds, Block *block,
                                 Facts &facts) {
  Conditions conditions;
  gatherConditions(condition, holds, conditions);
  for (auto [part, isTrue] : conditions) {
    auto comparison = part.getDefiningOp<arith::CmpIOp>();
    if (!comparison)
      continue;
    Predicate predicate =
        isTrue ? comparison.getPredicate()
               : arith::invertPredicate(comparison.getPredicate());
    LinearExpr lhs = getExpr(comparison.getLhs());
    LinearExpr rhs = getExpr(comparison.getRhs());
    if (predicate == Predicate::ne ||
        (isUnsigned(predicate) &&
         !(isNonNegative(lhs, block) && isNonNegative(rhs, block))))
      continue;
    facts.push_back(getMargin(predicate, lhs, rhs).reduceInequality());
    if (predicate == Predicate::eq)
      facts.push_back(rhs - lhs);
  }
}

/// The bounds that the warps of `op` put on each index of a thread.
static SmallVector<LinearExpr> getThreadFacts(PartitionOp op) {
  auto kernel = op->getParentOfType<KernelOp>();
  ArrayRef<int32_t> extents = kernel.getThreads();
  Partition partition = Partition::of(op);
  SmallVector<LinearExpr> facts;
  kernel.walk([&](ThreadIdOp id) {
    if (id.getDim() >= extents.size())
      return;
    int64_t stride = llvm::product_of(extents.take_front(id.getDim()));
    int64_t extent = extents[id.getDim()];
    int64_t low = partition.first / stride;
    int64_t high = (partition.first + partition.size - 1) / stride;
    // An index that wraps around within the partition may be anything.
    if (low / extent != high / extent)
      return;
    LinearExpr index(id.getResult());
    if (low % extent > 0)
      facts.push_back(index - low % extent);
    if (high % extent < extent - 1)
      facts.push_back(index * BigInt(-1) + high % extent);
  });
  return facts;
}

IndexAnalysis::Facts IndexAnalysis::getFacts(Block *block) {
  if (auto known = blockFacts.find(block); known != blockFacts.end())
    return known->second;
  Facts facts;
  Operation *owner = block->getParentOp();
  if (owner && owner->getBlock() &&
      !owner->hasTrait<OpTrait::IsIsolatedFromAbove>())
    facts = getFacts(owner->getBlock());
  if (auto branch = dyn_cast_if_present<scf::IfOp>(owner))
    addCondition(branch.getCondition(), block == branch.thenBlock(),
                 owner->getBlock(), facts);
  if (auto partition = dyn_cast_if_present<PartitionOp>(owner))
    llvm::append_range(facts, getThreadFacts(partition));
  blockFacts.try_emplace(block, facts);
  return facts;
}

//===----------------------------------------------------------------------===//
// Proofs
//===----------------------------------------------------------------------===//

/// Subtracts facts to cancel atoms until the ranges alone settle the rest.
bool IndexAnalysis::prove(const LinearExpr &expr, const Facts &facts,
                          unsigned depth, int &steps) {
  Interval range = getRange(expr);
  if (range.min >= 0)
    return true;
  if (range.max < 0 || depth == 0)
    return false;
  for (const LinearExpr::Term &term : expr.getTerms()) {
    auto cancels = [&](const LinearExpr &fact) {
      BigInt coefficient = fact.getCoefficient(term.atom);
      if (coefficient * term.coefficient <= 0 || --steps < 0)
        return false;
      LinearExpr rest = expr * abs(coefficient) - fact * abs(term.coefficient);
      return prove(rest.reduceInequality(), facts, depth - 1, steps);
    };
    if (llvm::any_of(llvm::reverse(facts), cancels) ||
        llvm::any_of(getAtomFacts(term.atom), cancels))
      return true;
  }
  return false;
}

bool IndexAnalysis::isNonNegative(const LinearExpr &expr, Block *block) {
  return isNonNegativeIf(expr, block, {});
}

bool IndexAnalysis::isNonNegativeIf(const LinearExpr &expr, Block *block,
                                    Value condition) {
  if (getRange(expr).min >= 0)
    return true;
  Facts facts = getFacts(block);
  if (condition)
    addCondition(condition, /*holds=*/true, block, facts);
  LinearExpr reduced = expr.reduceInequality();
  // Most proofs take one step, which a deep search could starve.
  for (unsigned depth : {1U, maxProofDepth}) {
    int steps = maxProofSteps;
    if (prove(reduced, facts, depth, steps))
      return true;
  }
  return false;
}

std::optional<bool> IndexAnalysis::decide(arith::CmpIOp comparison) {
  if (!comparison.getLhs().getType().isIntOrIndex())
    return std::nullopt;
  Block *block = comparison->getBlock();
  LinearExpr lhs = getExpr(comparison.getLhs());
  LinearExpr rhs = getExpr(comparison.getRhs());
  Predicate predicate = comparison.getPredicate();
  if (isUnsigned(predicate) &&
      !(isNonNegative(lhs, block) && isNonNegative(rhs, block)))
    return std::nullopt;

  auto holds = [&](Predicate ordering) {
    return isNonNegative(getMargin(ordering, lhs, rhs), block);
  };
  if (predicate == Predicate::eq || predicate == Predicate::ne) {
    if (holds(Predicate::slt) || holds(Predicate::sgt))
      return predicate == Predicate::ne;
    if (holds(Predicate::sle) && holds(Predicate::sge))
      return predicate == Predicate::eq;
    return std::nullopt;
  }
  if (holds(predicate))
    return true;
  if (holds(arith::invertPredicate(predicate)))
    return false;
  return std::nullopt;
}
