//===- Guards.cpp - Put ops under conditions ------------------------------===//

#include "Tile/Utils/Guards.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Utils/KernelBuilder.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Value> tile::buildBoundsChecks(IndexAnalysis &analysis,
                                           AccessOpInterface access) {
  KernelBuilder b(access);
  SmallVector<Value> checks;
  for (auto [index, size] :
       llvm::zip(access.getIndices(), getSizes(access.getBuffer()))) {
    LinearExpr at = analysis.getExpr(index);
    Value check;
    if (!analysis.isNonNegative(at, access->getBlock()))
      check = b.compare(KernelBuilder::Predicate::sge, index, b.number(0));
    if (!analysis.isNonNegative(analysis.getExpr(size) - 1 - at,
                                access->getBlock()))
      check = b.both(check, b.less(index, size));
    if (check)
      checks.push_back(check);
  }
  return checks;
}

scf::IfOp tile::guard(Operation *op, Value condition) {
  KernelBuilder b(op);
  bool isUsed = !op->use_empty() ||
                (op->getNumResults() != 0 && wouldOpBeTriviallyDead(op));
  auto branch = scf::IfOp::create(
      b, isUsed ? TypeRange(op->getResultTypes()) : TypeRange(), condition,
      /*withElseRegion=*/isUsed);
  op->moveBefore(branch.thenBlock(), branch.thenBlock()->begin());
  if (!isUsed)
    return branch;
  branch->setLoc(op->getLoc());
  op->setLoc(b.getLoc());
  op->replaceAllUsesWith(branch);
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, op->getResults());
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(
      b, llvm::map_to_vector(op->getResultTypes(),
                             [&](Type type) { return b.constant(type, 0); }));
  return branch;
}

void tile::guardAccess(AccessOpInterface access, ArrayRef<Value> checks) {
  access.setInBounds(true);
  Operation *guarded = access;
  for (Value check : llvm::reverse(checks))
    guarded = guard(guarded, check);
}
