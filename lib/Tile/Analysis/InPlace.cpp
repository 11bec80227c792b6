//===- InPlace.cpp - Whether an output may be an input too ----------------===//

#include "Tile/Analysis/InPlace.h"
#include "Tile/Analysis/Progression.h"
#include "Tile/Analysis/Signals.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Works back from the indices of an element to the values that they fix, given
/// everything outside `loop`. Indices are taken not to wrap all the way round.
class IndexSolver {
public:
  IndexSolver(IndexAnalysis &analysis, Operation *loop, Block *block)
      : analysis(analysis), loop(loop), block(block) {}

  void learn(Value value);
  bool knows(Value value) const { return known.contains(value); }

private:
  void learn(const LinearExpr &expr);
  bool splitByConstant(const LinearExpr &sum);
  bool splitBySize(const LinearExpr &sum, Value size);

  IndexAnalysis &analysis;
  Operation *loop;
  Block *block;
  SetVector<Value> known;
};

} // namespace

void IndexSolver::learn(Value value) {
  if (!known.insert(value))
    return;
  learn(analysis.getModularExpr(value));

  // A quotient and its remainder give the dividend.
  auto isPair = [](Operation *quotient, Operation *remainder) {
    return ((isa_and_present<arith::DivSIOp>(quotient) &&
             isa_and_present<arith::RemSIOp>(remainder)) ||
            (isa_and_present<arith::FloorDivSIOp>(quotient) &&
             isa_and_present<ModOp>(remainder))) &&
           llvm::equal(quotient->getOperands(), remainder->getOperands());
  };
  Operation *op = value.getDefiningOp();
  auto isPartner = [&](Value other) {
    return isPair(op, other.getDefiningOp()) ||
           isPair(other.getDefiningOp(), op);
  };
  if (llvm::any_of(known, isPartner) && isInvariant(op->getOperand(1), loop))
    learn(op->getOperand(0));
}

void IndexSolver::learn(const LinearExpr &expr) {
  LinearExpr sum;
  for (const auto &[atom, coefficient] : expr.getTerms())
    if (!isInvariant(atom, loop))
      sum = sum + LinearExpr(atom) * coefficient;
  if (sum.isConstant() || splitByConstant(sum))
    return;
  for (const LinearExpr::Term &term : sum.getTerms())
    if (auto product = term.atom.getDefiningOp<arith::MulIOp>())
      for (Value size : product->getOperands())
        if (isInvariant(size, loop) && splitBySize(sum, size))
          return;
}

/// `256 * a + rest` gives both parts, if `rest` spans less than 256.
bool IndexSolver::splitByConstant(const LinearExpr &sum) {
  for (const auto &[atom, coefficient] : sum.getTerms()) {
    LinearExpr rest = sum - LinearExpr(atom) * coefficient;
    Interval range = analysis.getRange(rest);
    BigInt step = abs(coefficient) * getKnownFactor(atom);
    if (knows(atom) && rest.isConstant())
      return false;
    if (range.max - range.min < step) {
      learn(atom);
      learn(rest);
      return true;
    }
  }
  return false;
}

/// `size * a + rest` gives both parts, if `0 <= rest < size`.
bool IndexSolver::splitBySize(const LinearExpr &sum, Value size) {
  LinearExpr quotient;
  LinearExpr rest;
  for (const auto &[atom, coefficient] : sum.getTerms()) {
    auto product = atom.getDefiningOp<arith::MulIOp>();
    if (product && llvm::is_contained(product->getOperands(), size))
      quotient = quotient + analysis.getModularExpr(
                                product->getOperand(product.getLhs() == size)) *
                                coefficient;
    else
      rest = rest + LinearExpr(atom) * coefficient;
  }
  if (!analysis.isNonNegative(rest, block) ||
      !analysis.isNonNegative(analysis.getExpr(size) - 1 - rest, block))
    return false;
  learn(quotient);
  learn(rest);
  return true;
}

/// Whether two accesses name one element in the same words, and no other
/// iteration of `loop` names it.
static bool isElementwise(IndexAnalysis &analysis, const Access &read,
                          const Access &write, Operation *loop) {
  if (!read.isToOneElement() || !write.isToOneElement() ||
      read.region != read.storage || write.region != write.storage ||
      isa<scf::WhileOp>(loop) ||
      !llvm::equal(read.getElementIndices(), write.getElementIndices()))
    return false;
  // Only the conditions around both accesses may be relied on.
  Block *block = write.op->getBlock();
  while (!block->findAncestorOpInBlock(*read.op))
    block = block->getParentOp()->getBlock();
  IndexSolver solver(analysis, loop, block);
  for (Value index : read.getElementIndices())
    solver.learn(index);
  return llvm::all_of(loop->getRegion(0).getArguments(), [&](Value counter) {
    if (!getCounterBounds(counter))
      return false;
    Interval range = analysis.getRange(counter);
    return range.min == range.max || solver.knows(counter);
  });
}

/// Whether `read` never sees what `write` writes, were their tensors one.
static bool isReadFirst(IndexAnalysis &analysis, const Access &read,
                        const Access &write, bool comesFirst) {
  auto kernel = write.op->getParentOfType<KernelOp>();
  if (areDisjoint(analysis, read, write,
                  [&](Value atom) { return isDefinedOutside(atom, kernel); }))
    return true;
  if (!comesFirst)
    return false;
  for (Operation *loop = write.op->getParentOp(); !isa<func::FuncOp>(loop);
       loop = loop->getParentOp()) {
    if (isa<scf::IfOp, PartitionOp>(loop) || !loop->isAncestor(read.op))
      continue;
    if (!staysInIteration(analysis, read, write, loop) &&
        !isElementwise(analysis, read, write, loop))
      return false;
  }
  return true;
}

bool tile::canRunInPlace(IndexAnalysis &analysis, ArrayRef<Access> accesses,
                         Value output, Value input) {
  auto outputType = cast<MemRefType>(output.getType());
  auto inputType = cast<MemRefType>(input.getType());
  if (outputType.getShape() != inputType.getShape() ||
      getElementBytes(outputType) != getElementBytes(inputType))
    return false;
  // In a handoff, an earlier statement may wait for a later one.
  std::map<Operation *, Signals> signals;
  auto comesFirst = [&](const Access &read, const Access &write) {
    auto kernel = write.op->getParentOfType<KernelOp>();
    return &read < &write && !signals.try_emplace(kernel, kernel)
                                  .first->second.shareHandoff(read.op, write.op,
                                                              /*loop=*/nullptr);
  };
  for (const Access &read : accesses) {
    if (read.storage != input)
      continue;
    if (read.writes)
      return false;
    for (const Access &write : accesses)
      if (write.storage == output && write.writes &&
          !isReadFirst(analysis, read, write, comesFirst(read, write)))
        return false;
  }
  return true;
}
