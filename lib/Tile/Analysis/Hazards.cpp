//===- Hazards.cpp - Which accesses a barrier must separate ---------------===//

#include "Tile/Analysis/Hazards.h"

using namespace mlir;
using namespace mlir::tile;

static bool isAsync(const Access &access) {
  auto copy = access.op->getParentOfType<ParallelOp>();
  return access.writes && copy && copy->hasAttr(attr::async);
}

bool Hazards::isHazard(const PendingAccess &earlier, const Access &later) {
  const Access &first = earlier.access;
  if (!mayConflict(first, later) || (first.isAtomic() && later.isAtomic() &&
                                     !first.op->getParentOfType<ParallelOp>() &&
                                     !later.op->getParentOfType<ParallelOp>()))
    return false;
  // A pipeline orders its own copies, but not one run of itself after another.
  if (first.storage == later.storage && (isAsync(first) || isAsync(later)))
    return earlier.loop && !isDefinedOutside(first.storage, earlier.loop);
  auto isShared = [&](Value atom) {
    Region *home = atom.getParentRegion();
    return !uniformity.isVarying(atom) &&
           home->isAncestor(first.op->getParentRegion()) &&
           home->isAncestor(later.op->getParentRegion()) &&
           (!earlier.loop || isDefinedOutside(atom, earlier.loop));
  };
  if (areDisjoint(analysis, first, later, isShared))
    return false;
  if (threadIds.empty() || first.op->getParentOfType<ParallelOp>() ||
      later.op->getParentOfType<ParallelOp>() || !first.getElement() ||
      !later.getElement())
    return true;
  return !llvm::all_of(threadIds, [&](Value id) {
    auto isFirstThread = [&](const Access &access) {
      return analysis.isNonNegative(LinearExpr(id) * BigInt(-1),
                                    access.op->getBlock());
    };
    return (isFirstThread(first) && isFirstThread(later)) ||
           haveSameOwner(analysis, first, id, later, id, isShared);
  });
}
