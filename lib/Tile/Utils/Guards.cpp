//===- Guards.cpp - Put ops under conditions ------------------------------===//

#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Bounds.h"
#include "Tile/Utils/KernelBuilder.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Value> tile::buildBoundsChecks(IndexAnalysis &analysis,
                                           AccessOpInterface access) {
  KernelBuilder b(access);
  return buildIndexChecks(b, analysis, access.getBuffer(), access.getIndices());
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
