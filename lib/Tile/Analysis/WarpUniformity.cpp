//===- WarpUniformity.cpp - What the lanes of a warp agree on -------------===//

#include "Tile/Analysis/WarpUniformity.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Buffers.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;

/// How far back a value is followed.
constexpr int maxDepth = 64;

bool WarpUniformity::isUniform(Value value) {
  if (!inBlock.isVarying(value))
    return true;
  if (auto found = known.find(value); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  bool result = depth <= maxDepth && compute(value);
  return known[value] = result;
}

bool WarpUniformity::areUniform(ValueRange values) {
  return llvm::all_of(values, [&](Value value) { return isUniform(value); });
}

bool WarpUniformity::partsLanes(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return !isUniform(loop.getConditionOp().getCondition());
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return !areUniform(
        op->getOperands().take_front(loop.getNumControlOperands()));
  return isa<ParallelOp>(op) || !areUniform(op->getOperands());
}

/// For a value that depends on nothing but the thread.
bool WarpUniformity::isEqualInEachWarp(Value value) {
  std::optional<SymbolicInt> first;
  for (int64_t thread = 0; thread < kernel.getThreadCount(); ++thread) {
    Evaluator evaluator;
    evaluator.setThread(thread);
    std::optional<SymbolicInt> own = evaluator.evaluate(value);
    if (thread % warpSize == 0)
      first = own;
    if (!own || !own->isConstant() || own != first)
      return false;
  }
  return true;
}

bool WarpUniformity::compute(Value value) {
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return areUniform({loop.getLowerBound(), loop.getStep()});
  Operation *op = value.getDefiningOp();
  if (!op)
    return false;
  if (isa<WarpVoteOp, WarpReduceOp>(op))
    return true;
  if (auto load = dyn_cast<LoadOp>(op))
    return getScope(load.getBuffer()) != Scope::Local &&
           areUniform(load.getIndices());
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned position = cast<OpResult>(value).getResultNumber();
    return areUniform({branch.getCondition(),
                       branch.thenYield().getOperand(position),
                       branch.elseYield().getOperand(position)});
  }
  if (!isPlainComputation(op))
    return false;
  return (!op->hasTrait<PerThread>() && areUniform(op->getOperands())) ||
         (isInvariant(value, kernel->getParentOp()) &&
          isEqualInEachWarp(value));
}
