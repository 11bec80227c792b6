//===- VectorLoop.cpp - The accesses of a short loop that can be wide -----===//

#include "Memory/VectorLoop.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

using Predicate = arith::CmpIPredicate;

constexpr int64_t maxWidth = 32;

bool VectorLoop::isShort(scf::ForOp loop) {
  int64_t trips = getTripCount(loop).value_or(0);
  return isZeroInteger(loop.getLowerBound()) && isOneInteger(loop.getStep()) &&
         loop.getInductionVar().getType().isSignlessInteger() && trips > 1 &&
         trips <= maxWidth && llvm::isPowerOf2_64(trips) &&
         // Moving an access past these could change what other threads see.
         !ordersMemory(loop);
}

VectorLoop::VectorLoop(ArrayRef<scf::ForOp> loops)
    : loops(loops), accesses(getAccesses(loops.front())) {
  for (scf::ForOp loop : loops) {
    widths.push_back(*getTripCount(loop));
    lanes.emplace_back(cast<BlockArgument>(loop.getInductionVar()),
                       widths.back());
  }
}

SmallVector<Value> VectorLoop::getCounters() const {
  return llvm::map_to_vector<6>(
      loops, [](scf::ForOp loop) { return loop.getInductionVar(); });
}

int64_t VectorLoop::countLines(const ContiguousAccess &run) const {
  unsigned other = 1 - run.loop;
  bool moves =
      loops.size() == 2 &&
      !llvm::all_of(run.access.getElement().getIndices(),
                    [&](Value index) { return lanes[other].isUniform(index); });
  return moves ? widths[other] : 1;
}

bool VectorLoop::failsFirstAtEnd(Condition edge, unsigned loop) const {
  auto comparison = edge.first.getDefiningOp<arith::CmpIOp>();
  bool isLess = llvm::is_contained({Predicate::slt, Predicate::sle},
                                   comparison.getPredicate());
  bool grows = lanes[loop].getStride(comparison.getLhs()) >
               lanes[loop].getStride(comparison.getRhs());
  return grows == (isLess == edge.second);
}

bool VectorLoop::isUniform(Value value) const {
  return llvm::all_of(
      lanes, [&](const Lanes &along) { return along.isUniform(value); });
}

/// Whether a comparison that holds at the chunk's corners holds between them.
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
         llvm::zip(lanes, getCounters(), widths)) {
      std::optional<int64_t> stride = along.getStride(side);
      // Either way, the value does not wrap within the chunk.
      if (!stride ||
          (analysis.getExpr(side).getCoefficient(counter) != *stride &&
           (stride != 1 ||
            getTrailingZeros(side, counter) < llvm::Log2_64(width))))
        return false;
    }
  return true;
}

bool VectorLoop::addCondition(ContiguousAccess &run, Value condition,
                              bool holds) {
  if (isUniform(condition) && canRepeat(condition, getRoot(), getCounters())) {
    run.conditions.emplace_back(condition, holds);
    return true;
  }
  Operation *op = condition.getDefiningOp();
  if (holds ? isa_and_present<arith::AndIOp>(op)
            : isa_and_present<arith::OrIOp>(op))
    return addCondition(run, op->getOperand(0), holds) &&
           addCondition(run, op->getOperand(1), holds);
  run.edges.emplace_back(condition, holds);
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
static int64_t getWidestPiece(const Access &access) {
  Type element = getElementTypeOrSelf(access.region);
  if (!access.isAtomic())
    return widestAccess / getElementBytes(element);
  auto update = dyn_cast<AccumulateOp>(access.op);
  return update && update.getCombiner() == Combiner::Add &&
                 getScope(access.storage) == Scope::Global
             ? ptx::getAtomicLanes(TargetAttr::lookup(update), element)
             : 1;
}

bool VectorLoop::findDirection(ContiguousAccess &run) {
  AccessOpInterface op = run.access.getElement();
  auto type = cast<MemRefType>(op.getBuffer().getType());
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  SmallVector<Value> counters = getCounters();
  for (run.loop = loops.size(); run.loop-- > 0;) {
    Value counter = counters[run.loop];
    int64_t width = widths[run.loop];
    run.repeat = 0;
    unsigned moving = 0;
    unsigned zeros = llvm::Log2_64(getWidestPiece(run.access));
    for (auto [index, stride] : llvm::zip(op.getIndices(), strides)) {
      if (!lanes[run.loop].isUniform(index) && moving++ == 0 && stride == 1)
        run.repeat =
            getRepeat(index, lanes[run.loop], counter, width, analysis);
      if (ShapedType::isStatic(stride))
        zeros = std::min<unsigned>(
            zeros, getTrailingZeros(index, counter) +
                       llvm::countr_zero(static_cast<uint64_t>(stride)));
    }
    if (moving != 1 || run.repeat == 0 ||
        (run.repeat != 1 && run.access.writes))
      continue;
    run.piece = std::min(width / run.repeat, int64_t(1) << zeros);
    if (Operation *tile = run.access.storage.getDefiningOp())
      if (auto swizzle = tile->getAttrOfType<SwizzleAttr>(attr::swizzle))
        run.piece = std::min(run.piece, swizzle.getWidth());
    if (run.piece > 1)
      return true;
  }
  return false;
}

bool VectorLoop::canMove(const ContiguousAccess &run) {
  const Access &access = run.access;
  // Whether no two iterations touch one element.
  bool isSpread =
      run.repeat == 1 &&
      (loops.size() == 1 ||
       haveSameOwner(analysis, access, getCounters()[1 - run.loop], access,
                     getCounters()[1 - run.loop], [&](Value atom) {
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
    bool isSameElement = other.getElement() &&
                         (other.region == access.region ||
                          (isa<BlockArgument>(other.region) &&
                           isa<BlockArgument>(access.region))) &&
                         llvm::equal(other.getElement().getIndices(),
                                     access.getElement().getIndices());
    bool isPassed = isBefore == access.reads &&
                    !insideMutuallyExclusiveRegions(access.op, other.op);
    if (!isSameElement || isPassed || !isSpread || access.isAtomic())
      return false;
  }
  return true;
}

SmallVector<ContiguousAccess, 0> VectorLoop::findRuns() {
  SmallVector<ContiguousAccess, 0> runs;
  for (const Access &access : accesses) {
    Scope scope = getScope(access.storage);
    if (!isa<LoadOp, StoreOp, CombineOpInterface>(access.op) ||
        !isDefinedOutside(access.region, getRoot()) ||
        (scope == Scope::Global ? !isa<BlockArgument>(access.storage) ||
                                      !access.getElement().getInBounds()
                                : scope != Scope::Shared))
      continue;
    SmallVector<Operation *> path;
    Operation *outer = access.op;
    for (; isa<scf::IfOp>(outer->getParentOp()); outer = outer->getParentOp())
      path.push_back(outer);
    ContiguousAccess run;
    run.access = access;
    if (outer->getParentOp() == loops.back() && findDirection(run) &&
        llvm::all_of(access.getElement().getIndices(),
                     [&](Value index) {
                       return canRepeat(index, getRoot(), getCounters());
                     }) &&
        llvm::all_of(llvm::reverse(path),
                     [&](Operation *op) {
                       auto branch = cast<scf::IfOp>(op->getParentOp());
                       return addCondition(run, branch.getCondition(),
                                           op->getBlock() ==
                                               branch.thenBlock());
                     }) &&
        canMove(run))
      runs.push_back(std::move(run));
  }
  return runs;
}
