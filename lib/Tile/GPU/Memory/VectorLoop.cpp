//===- VectorLoop.cpp - The accesses of a short loop that can be wide -----===//

#include "Memory/VectorLoop.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

using Predicate = arith::CmpIPredicate;

constexpr int64_t maxTrips = 32;

bool VectorLoop::isShort(scf::ForOp loop) {
  int64_t count = getTripCount(loop).value_or(0);
  return isZeroInteger(loop.getLowerBound()) && isOneInteger(loop.getStep()) &&
         loop.getInductionVar().getType().isSignlessInteger() && count > 1 &&
         count <= maxTrips && llvm::isPowerOf2_64(count) &&
         // Moving an access past these could change what other threads see.
         !ordersMemory(loop);
}

VectorLoop::VectorLoop(ArrayRef<scf::ForOp> loops)
    : loops(loops), accesses(getAccesses(loops.front())) {
  for (scf::ForOp loop : loops) {
    trips.push_back(*getTripCount(loop));
    lanes.emplace_back(cast<BlockArgument>(loop.getInductionVar()),
                       trips.back());
  }
}

SmallVector<Value> VectorLoop::getCounters() const {
  return llvm::map_to_vector<6>(
      loops, [](scf::ForOp loop) { return loop.getInductionVar(); });
}

int64_t VectorLoop::countRows(const ContiguousAccess &wide) const {
  unsigned other = 1 - wide.loop;
  bool moves = loops.size() == 2 &&
               !llvm::all_of(wide.access.getElementIndices(), [&](Value index) {
                 return lanes[other].isUniform(index);
               });
  return moves ? trips[other] : 1;
}

bool VectorLoop::failsFirstAtEnd(Condition edge, unsigned loop) const {
  auto comparison = edge.first.getDefiningOp<arith::CmpIOp>();
  bool isLess = llvm::is_contained({Predicate::slt, Predicate::sle},
                                   comparison.getPredicate());
  bool grows = lanes[loop].getStride(comparison.getLhs()) >
               lanes[loop].getStride(comparison.getRhs());
  return grows == (isLess == edge.second);
}

bool VectorLoop::isInvariant(Value value) const {
  return llvm::all_of(
             lanes,
             [&](const Lanes &along) { return along.isUniform(value); }) &&
         canRepeat(value, getRoot(), getCounters());
}

/// Whether a comparison that holds at the nest's corners holds between them.
bool VectorLoop::isEdge(Value condition) {
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison ||
      !llvm::is_contained(
          {Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge},
          comparison.getPredicate()) ||
      !canRecompute(condition, getRoot(), getCounters()))
    return false;
  for (Value side : comparison->getOperands())
    for (auto [along, counter, width] :
         llvm::zip(lanes, getCounters(), trips)) {
      std::optional<int64_t> stride = along.getStride(side);
      // Either way, the value does not wrap within the nest.
      if (!stride ||
          (analysis.getExpr(side).getCoefficient(counter) != *stride &&
           (stride != 1 ||
            getTrailingZeros(side, counter) < llvm::Log2_64(width))))
        return false;
    }
  return true;
}

bool VectorLoop::addCondition(ContiguousAccess &wide, Value condition,
                              bool holds) {
  if (isInvariant(condition)) {
    wide.conditions.emplace_back(condition, holds);
    return true;
  }
  Operation *op = condition.getDefiningOp();
  if (holds ? isa_and_present<arith::AndIOp>(op)
            : isa_and_present<arith::OrIOp>(op))
    return addCondition(wide, op->getOperand(0), holds) &&
           addCondition(wide, op->getOperand(1), holds);
  wide.edges.emplace_back(condition, holds);
  return isEdge(condition);
}

/// If `index` is `uniform + (aligned + counter) / n`, returns n.
static int64_t getRepeat(Value index, const Lanes &lanes, Value counter,
                         int64_t width, IndexAnalysis &analysis) {
  if (lanes.getStride(index) == 1)
    return 1;
  int64_t repeat = 0;
  LinearExpr expr = analysis.getExpr(index);
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    if (lanes.isUniform(atom))
      continue;
    auto quotient = atom.getDefiningOp<arith::DivSIOp>();
    if (repeat != 0 || coefficient != 1 || !quotient ||
        lanes.getStride(quotient.getLhs()) != 1 ||
        getTrailingZeros(quotient.getLhs(), counter) < llvm::Log2_64(width) ||
        analysis.getRange(quotient.getLhs()).min < 0)
      return 0;
    repeat = getConstantIntValue(quotient.getRhs()).value_or(-1);
  }
  return repeat > 0 && width % repeat == 0 ? repeat : 0;
}

/// The most elements that one instruction can take for `access`.
static int64_t getMaxVectorWidth(const Access &access) {
  Type element = getElementTypeOrSelf(access.region);
  if (!access.isAtomic())
    return widestAccess / getElementBytes(element);
  auto update = dyn_cast<AccumulateOp>(access.op);
  return update && update.getCombiner() == Combiner::Add &&
                 getScope(access.storage) == Scope::Global
             ? ptx::getAtomicLanes(TargetAttr::lookup(update), element)
             : 1;
}

bool VectorLoop::findDirection(ContiguousAccess &wide) {
  OperandRange indices = wide.access.getElementIndices();
  auto type = cast<MemRefType>(wide.access.region.getType());
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  SmallVector<Value> counters = getCounters();
  for (wide.loop = loops.size(); wide.loop-- > 0;) {
    Value counter = counters[wide.loop];
    int64_t width = trips[wide.loop];
    wide.repeat = 0;
    unsigned moving = 0;
    unsigned zeros = llvm::Log2_64(getMaxVectorWidth(wide.access));
    for (auto [index, stride] : llvm::zip(indices, strides)) {
      if (!lanes[wide.loop].isUniform(index) && moving++ == 0 && stride == 1)
        wide.repeat =
            getRepeat(index, lanes[wide.loop], counter, width, analysis);
      if (ShapedType::isStatic(stride))
        zeros = std::min<unsigned>(
            zeros, getTrailingZeros(index, counter) +
                       llvm::countr_zero(static_cast<uint64_t>(stride)));
    }
    if (moving != 1 || wide.repeat == 0 ||
        (wide.repeat != 1 && wide.access.writes))
      continue;
    wide.vectorWidth = std::min(width / wide.repeat, int64_t(1) << zeros);
    if (SwizzleAttr swizzle = getSwizzle(type))
      wide.vectorWidth = std::min(wide.vectorWidth, swizzle.getWidth());
    if (wide.vectorWidth > 1)
      return true;
  }
  return false;
}

bool VectorLoop::canMove(const ContiguousAccess &wide) {
  const Access &access = wide.access;
  // Whether no two iterations touch one element.
  bool isSpread =
      wide.repeat == 1 &&
      (loops.size() == 1 ||
       haveSameOwner(analysis, access, getCounters()[1 - wide.loop], access,
                     getCounters()[1 - wide.loop], [&](Value atom) {
                       return isDefinedOutside(atom, getRoot());
                     }));
  if (access.writes && !isSpread)
    return false;
  bool isBefore = true;
  for (const Access &other : accesses) {
    isBefore &= other.op != access.op;
    if (other.op == access.op || !mayConflict(access, other) ||
        areDisjoint(analysis, access, other, [&](Value atom) {
          return isDefinedOutside(atom, getRoot());
        }))
      continue;
    // With the same indices, only the order within one iteration matters.
    bool isSameElement =
        other.isToOneElement() &&
        (other.region == access.region ||
         (isa<BlockArgument>(other.region) &&
          isa<BlockArgument>(access.region))) &&
        llvm::equal(other.getElementIndices(), access.getElementIndices());
    bool isPassed = isBefore == access.reads &&
                    !insideMutuallyExclusiveRegions(access.op, other.op);
    if (!isSameElement || isPassed || !isSpread || access.isAtomic())
      return false;
  }
  return true;
}

/// Whether `access` is to an element of memory, with no bounds rule to apply.
static bool isPlainElement(const Access &access) {
  auto copy = dyn_cast<CopyElementOp>(access.op);
  if (!copy && !isa<LoadOp, StoreOp, CombineOpInterface>(access.op))
    return false;
  if (getScope(access.storage) != Scope::Global)
    return getScope(access.storage) == Scope::Shared;
  return isa<BlockArgument>(access.storage) &&
         (copy ? copy.getInBounds() : access.getElement().getInBounds());
}

/// Fails unless the access is in the innermost loop, under branches that are
/// each the same throughout the nest or a bound.
bool VectorLoop::findConditions(ContiguousAccess &wide) {
  SmallVector<Condition> path;
  Operation *op = wide.access.op;
  if (auto copy = dyn_cast<CopyElementOp>(op);
      copy && copy.getInside() && wide.access.reads)
    path.emplace_back(copy.getInside(), true);
  for (; auto branch = dyn_cast<scf::IfOp>(op->getParentOp()); op = branch)
    path.emplace_back(branch.getCondition(),
                      op->getBlock() == branch.thenBlock());
  return op->getParentOp() == loops.back() &&
         llvm::all_of(llvm::reverse(path), [&](Condition condition) {
           return addCondition(wide, condition.first, condition.second);
         });
}

SmallVector<ContiguousAccess, 0> VectorLoop::findContiguousAccesses() {
  SmallVector<ContiguousAccess, 0> contiguous;
  auto isRepeatable = [&](Value index) {
    return canRepeat(index, getRoot(), getCounters());
  };
  for (const Access &access : accesses) {
    ContiguousAccess wide;
    wide.access = access;
    if (isPlainElement(access) && isDefinedOutside(access.region, getRoot()) &&
        access.op->getParentOfType<scf::ForOp>() == loops.back() &&
        findDirection(wide) &&
        llvm::all_of(access.getElementIndices(), isRepeatable) &&
        findConditions(wide) && canMove(wide))
      contiguous.push_back(std::move(wide));
  }
  return contiguous;
}
