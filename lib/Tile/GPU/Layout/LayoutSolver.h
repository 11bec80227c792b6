//===- LayoutSolver.h - Choose layouts by cost ------------------*- C++ -*-===//
//
// A layout for one anchor fixes those of its fragments, and they fix those of
// the other anchors that use them. The solver takes the products first, then
// loops from the largest down. For each it tries a few layouts, follows each as
// far as it leads, and keeps the cheapest. Uses that end up at odds with their
// fragment only cost more, so there is always an answer.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_LAYOUT_LAYOUTSOLVER_H
#define TILE_LIB_GPU_LAYOUT_LAYOUTSOLVER_H

#include "Layout/Anchors.h"

#include <set>

namespace mlir::tile {

class LayoutSolver {
public:
  LayoutSolver(KernelOp kernel, Partitions &partitions);

  ArrayRef<Anchor> getAnchors() const { return anchors; }

  /// The layout of a loop, a product or a fragment's allocation. A fragment has
  /// none if no use suggests one.
  const Layout *lookup(Operation *op) const;

  /// The threads that hold a fragment.
  Partition getPartition(Operation *fragment) const {
    return fragments.at(fragment).partition;
  }

  /// Whether the threads of `anchor` hold what `use` touches.
  bool isInRegisters(const Anchor &anchor, const FragmentUse &use) const;

private:
  struct Fragment {
    Partition partition;
    SetVector<unsigned> anchors;
  };

  void assign(Operation *op, const Layout &layout);
  void assignAnchor(unsigned index, const Layout &layout);
  void pushToFragment(const Anchor &anchor, const FragmentUse &use);
  void propagate();
  SmallVector<Layout> getImplied(const Anchor &anchor) const;
  SmallVector<Layout> getConstrained(const Anchor &anchor) const;
  SmallVector<int> getContiguousDims(const Anchor &anchor) const;
  double getCost(const Anchor &anchor, const Layout &layout) const;
  double getTouchedCost() const;
  void seed(unsigned index);

  /// Sorted by the order in which they choose.
  SmallVector<Anchor, 0> anchors;
  DenseMap<Operation *, Fragment> fragments;
  DenseMap<Operation *, Layout> layouts;
  /// What has been assigned, in order, so that a trial can be undone.
  SmallVector<Operation *> trail;
  SmallVector<unsigned> touched;
  std::set<unsigned> waiting;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_LAYOUTSOLVER_H
