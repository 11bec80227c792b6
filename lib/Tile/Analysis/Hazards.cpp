//===- Hazards.cpp - Which accesses a barrier must separate ---------------===//

#include "Tile/Analysis/Hazards.h"
#include "Tile/Analysis/Reductions.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

static ParallelOp getLoop(const Access &access) {
  return access.op->getParentOfType<ParallelOp>();
}

/// Whether two atomics need no order. In per-thread code the author chooses it.
/// Parallel loops run one after another, which nothing can observe if both
/// atomics combine in the same way and drop the old value.
static bool areUnorderedAtomics(const Access &lhs, const Access &rhs) {
  if (!lhs.isAtomic() || !rhs.isAtomic())
    return false;
  if (!getLoop(lhs) && !getLoop(rhs))
    return true;
  return areCommuting(dyn_cast<AccumulateOp>(lhs.op),
                      dyn_cast<AccumulateOp>(rhs.op));
}

/// The layout of the loop around `access`, if it gives the one thread that
/// makes the access. Spare threads repeat the reads of a loop that writes
/// fragments, and of no other.
static std::optional<Layout> getOwners(const Access &access) {
  ParallelOp loop = getLoop(access);
  LayoutAttr layout = getLayout(loop);
  if (!layout || !TargetAttr::lookup(loop).isGPU())
    return std::nullopt;
  auto writesFragment = [](const Access &other) {
    return other.writes && getScope(other.storage) == Scope::Fragment;
  };
  if (layout.getValue().getThreadsAlong(Digit::replicated) != 1 &&
      !access.writes && llvm::any_of(getAccesses(loop), writesFragment))
    return std::nullopt;
  return layout.getValue();
}

bool Hazards::haveSameThreadInLoops(const Access &lhs, const Access &rhs,
                                    function_ref<bool(Value)> isShared) {
  std::optional<Layout> first = getOwners(lhs);
  std::optional<Layout> second = getOwners(rhs);
  if (!first || !second ||
      uniformity.findDivergence(getLoop(lhs)) !=
          uniformity.findDivergence(getLoop(rhs)))
    return false;
  // A thread's number is the same if each of its digits is.
  return llvm::equal(
      first->getDigits(), second->getDigits(),
      [&](const Digit &a, const Digit &b) {
        if (a.size != b.size || a.stride != b.stride ||
            a.isReplicated() != b.isReplicated())
          return false;
        return a.isReplicated() ||
               haveSameOwner(analysis, lhs,
                             getLoop(lhs).getCoordinates()[a.dim], rhs,
                             getLoop(rhs).getCoordinates()[b.dim], isShared);
      });
}

bool Hazards::haveSameThread(const Access &lhs, const Access &rhs,
                             function_ref<bool(Value)> isShared) {
  if (!lhs.isToOneElement() || !rhs.isToOneElement())
    return false;
  if (getLoop(lhs) || getLoop(rhs))
    return haveSameThreadInLoops(lhs, rhs, isShared);
  if (std::optional<int64_t> thread = getOnlyThread(lhs.op);
      thread && thread == getOnlyThread(rhs.op))
    return true;
  return !threadIds.empty() && llvm::all_of(threadIds, [&](Value id) {
    auto isFirstThread = [&](const Access &access) {
      return analysis.isNonNegative(LinearExpr(id) * BigInt(-1),
                                    access.op->getBlock());
    };
    return (isFirstThread(lhs) && isFirstThread(rhs)) ||
           haveSameOwner(analysis, lhs, id, rhs, id, isShared);
  });
}

/// Whether two accesses are to stages that a ring gave out on different trips.
static bool areOrderedByRing(const PendingAccess &earlier,
                             const Access &later) {
  auto [tile, stage] = getLeadingIndex(earlier.access);
  auto [laterTile, laterStage] = getLeadingIndex(later);
  return earlier.loop && tile && tile == laterTile && stage == laterStage &&
         stage.getDefiningOp<StageOp>() &&
         !isDefinedOutside(stage, earlier.loop);
}

bool Hazards::isHazard(const PendingAccess &earlier, const Access &later) {
  const Access &first = earlier.access;
  if (!mayConflict(first, later) || areUnorderedAtomics(first, later) ||
      areOrderedByRing(earlier, later))
    return false;
  auto isShared = [&](Value atom) {
    Region *home = atom.getParentRegion();
    return !uniformity.isVarying(atom) &&
           home->isAncestor(first.op->getParentRegion()) &&
           home->isAncestor(later.op->getParentRegion()) &&
           (!earlier.loop || isDefinedOutside(atom, earlier.loop));
  };
  if (areDisjoint(analysis, first, later, isShared))
    return false;
  // Trips are apart if an element tells which of them touches it. A CPU keeps
  // the barrier, since its threads are faster in lockstep.
  if (auto loop = dyn_cast_if_present<scf::ForOp>(earlier.loop);
      loop && TargetAttr::lookup(loop).isGPU()) {
    Value trip = loop.getInductionVar();
    if (!uniformity.isVarying(trip) &&
        haveSameOwner(analysis, first, trip, later, trip, isShared))
      return false;
  }
  // The back ends take two tiles never to alias, so those that share bytes need
  // a barrier even within one thread.
  if (first.storage != later.storage &&
      getScope(later.storage) != Scope::Global)
    return true;
  return !haveSameThread(first, later, isShared);
}
