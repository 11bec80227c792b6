//===- LayoutSolver.h - Choose layouts by cost ------------------*- C++ -*-===//
//
// The solver gives a layout to each anchor and each fragment of a kernel. The
// layout of an anchor fixes those of its fragments, and they fix those of the
// other anchors that use them. It works in four phases:
//
// 1. Take the layouts that the IR already has.
// 2. Propagate them, from fragments to anchors and on to further fragments.
// 3. For each anchor that is still open, try a few candidates, propagate each
// as
//    far as it leads, and keep the cheapest. Ops with layout constraints choose
//    first, and then loops from the largest down.
// 4. Give each fragment that is still open the layout of a use that touches
//    only part of it.
//
// A use that conflicts with its fragment only costs more, so there is always an
// answer. The solver changes no IR: AssignLayouts.cpp resolves the conflicts.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_LAYOUT_LAYOUTSOLVER_H
#define TILE_LIB_GPU_LAYOUT_LAYOUTSOLVER_H

#include "Layout/Anchors.h"
#include "llvm/ADT/MapVector.h"

#include <set>

namespace mlir::tile {

class LayoutSolver {
public:
  /// Each anchor with layout constraints must have a choice.
  explicit LayoutSolver(SmallVector<Anchor, 0> found);

  void solve();

  ArrayRef<Anchor> getAnchors() const { return anchors; }

  /// The layout of an anchor's op, or of a fragment's allocation. A fragment
  /// has none if no use suggests one.
  const Layout *lookup(Operation *op) const;

  /// The threads that hold a fragment.
  Partition getPartition(Operation *fragment) const {
    return getFragment(fragment).partition;
  }

  /// Whether the threads of `anchor` hold what `use` touches.
  bool isInRegisters(const Anchor &anchor, const FragmentUse &use) const;

private:
  struct Fragment {
    Partition partition;
    /// Those that use it, as indices into `anchors`.
    SetVector<unsigned> anchors;
  };

  const Fragment &getFragment(Operation *op) const {
    return fragments.find(op)->second;
  }

  /// Phase 1. Also gives per-thread accesses their only possible layout.
  void assignGiven();
  /// Phase 2. Decides each anchor in `worklist` whose layout its fragments
  /// imply, until none is left.
  void propagate();
  /// Phase 3, for one anchor.
  void chooseByTrial(unsigned index);
  /// Phase 4.
  void assignRemainingFragments();

  /// Records a layout. That of a fragment puts its anchors on the worklist.
  void assign(Operation *op, const Layout &layout);
  /// Records an anchor's layout, and those of the fragments that it covers.
  void assignAnchor(unsigned index, const Layout &layout);
  /// Gives a fragment that is still open the layout that `use` needs, unless an
  /// op that must have it in registers could not take that layout.
  void assignFragment(const Anchor &anchor, const FragmentUse &use);

  /// The layouts under which a use that fixes all of `anchor` is in registers.
  SmallVector<Layout> getImpliedLayouts(const Anchor &anchor) const;
  /// Candidates for `anchor` that suit its constraints or its fragments.
  SmallVector<Layout> getCompatibleLayouts(const Anchor &anchor) const;
  /// The dimensions of a loop along which it, or another loop over one of its
  /// fragments, finds memory contiguous.
  SmallVector<int> getContiguousDims(const Anchor &anchor) const;

  /// What the busiest thread spends on `anchor` under `layout`, conflicts
  /// included, in about the time of one instruction.
  double getCost(const Anchor &anchor, const Layout &layout) const;
  /// The part of that which its accesses to memory take.
  double getAccessCost(const Anchor &anchor, const Layout &layout) const;
  /// The cost of the anchors that the current trial has decided or constrained.
  double getTrialCost() const;

  /// Sorted by the order in which they choose.
  SmallVector<Anchor, 0> anchors;
  llvm::MapVector<Operation *, Fragment> fragments;
  DenseMap<Operation *, Layout> layouts;
  /// What the current trial has assigned, so that it can be undone.
  SmallVector<Operation *> trialAssignments;
  /// The anchors whose cost the current trial affects.
  SmallVector<unsigned> trialAnchors;
  /// Anchors that one of their fragments may have decided.
  std::set<unsigned> worklist;
  /// Trials ask for the same few again and again.
  mutable DenseMap<const Anchor *, SmallVector<std::pair<Layout, double>, 0>>
      accessCosts;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_LAYOUTSOLVER_H
