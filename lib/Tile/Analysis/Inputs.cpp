//===- Inputs.cpp - What a value is computed from -------------------------===//

#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Accesses.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isDefinedOutside(Value value, Operation *op) {
  return !op->isAncestor(value.getParentBlock()->getParentOp());
}

bool tile::isPlainComputation(Operation *op) {
  return op->getNumRegions() == 0 && isMemoryEffectFree(op);
}

bool tile::walkInputs(ValueRange values,
                      function_ref<WalkResult(Value)> visit) {
  SetVector<Value> inputs(llvm::from_range, values);
  for (size_t next = 0; next < inputs.size(); ++next) {
    WalkResult result = visit(inputs[next]);
    if (result.wasInterrupted())
      return false;
    if (Operation *op = inputs[next].getDefiningOp();
        op && !result.wasSkipped()) {
      inputs.insert_range(op->getOperands());
      getUsedValuesDefinedAbove(op->getRegions(), inputs);
    }
  }
  return true;
}

/// Whether `value` follows from `known` and from what is outside `scope`, by
/// ops that are `allowed`.
static bool isComputable(Value value, Operation *scope, ValueRange known,
                         function_ref<bool(Operation *)> allowed) {
  return walkInputs(value, [&](Value input) {
    if (isDefinedOutside(input, scope) || llvm::is_contained(known, input))
      return WalkResult::skip();
    Operation *op = input.getDefiningOp();
    return WalkResult(success(op && allowed(op)));
  });
}

bool tile::canRecompute(Value value, Operation *scope, ValueRange known) {
  return isComputable(value, scope, known, isPlainComputation);
}

bool tile::canRecompute(Value value, Operation *scope) {
  SmallVector<Value> arguments;
  for (Region &region : scope->getRegions())
    llvm::append_range(arguments, region.getArguments());
  return canRecompute(value, scope, arguments);
}

bool tile::canRepeat(Value value, Operation *scope, ValueRange known) {
  return isComputable(value, scope, known, [&](Operation *op) {
    return isMemoryEffectFree(op) ||
           (!isa<AllocOp>(op) && wouldOpBeTriviallyDead(op) &&
            !mayConflict(getAccesses(op), getAccesses(scope)));
  });
}

bool tile::isInvariant(Value value, Operation *scope) {
  return canRecompute(value, scope, {});
}
