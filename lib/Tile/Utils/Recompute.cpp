//===- Recompute.cpp - Compute a value again elsewhere --------------------===//

#include "Tile/Utils/Recompute.h"
#include "Tile/Analysis/Inputs.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::recompute(KernelBuilder &b, Value value, Operation *scope,
                      IRMapping &mapping) {
  Operation *op = value.getDefiningOp();
  if (mapping.contains(value) || !op || isDefinedOutside(value, scope))
    return mapping.lookupOrDefault(value);
  SetVector<Value> operands(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), operands);
  for (Value operand : operands)
    recompute(b, operand, scope, mapping);
  b.clone(*op, mapping);
  return mapping.lookup(value);
}

SmallVector<Value> tile::recomputeAll(KernelBuilder &b, ValueRange values,
                                      Operation *scope, IRMapping &mapping) {
  return llvm::map_to_vector(
      values, [&](Value value) { return recompute(b, value, scope, mapping); });
}

void tile::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}
