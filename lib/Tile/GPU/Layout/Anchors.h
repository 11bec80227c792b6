//===- Anchors.h - The places where threads share out work ------*- C++ -*-===//

#ifndef TILE_LIB_GPU_LAYOUT_ANCHORS_H
#define TILE_LIB_GPU_LAYOUT_ANCHORS_H

#include "Layout/AccessCost.h"
#include "Layout/FragmentUse.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// One way in which an op with layout constraints can be done.
struct LayoutChoice {
  /// What the op knows this choice by.
  Attribute key;
  /// The layout of the op's anchor operand.
  Layout layout;
  /// The layout of each tile, by its operand number.
  SmallVector<Layout, 3> operands;
};

/// A place that has a layout of its own, and ties fragments' layouts to it:
///
/// - a parallel loop;
/// - an op with layout constraints, such as a GEMM, which counts as a loop over
///   its anchor operand;
/// - one access to a fragment in per-thread code, which counts as a loop of
/// rank
///   zero that every thread repeats.
struct Anchor {
  Operation *op = nullptr;
  /// In program order.
  int position = 0;
  Partition partition;
  SmallVector<int64_t> extents;
  double points = 1;
  double frequency = 1;
  /// The instructions in one iteration.
  double work = 0;
  /// Whether several threads may run one iteration, as long as only one of them
  /// writes to memory.
  bool isRepeatable = true;
  SmallVector<FragmentUse, 0> uses;
  SmallVector<AccessPattern, 0> patterns;
  /// For an op with layout constraints, the only layouts that it can take.
  SmallVector<LayoutChoice, 0> choices;

  bool isConstrained() const { return isa<LayoutConstraintOpInterface>(op); }
  bool isLoop() const { return isa<ParallelOp>(op); }

  /// The choice under which the anchor has `layout`, or null.
  const LayoutChoice *findChoice(const Layout &layout) const;

  /// The layout in which `use` needs its fragment when the anchor has `layout`.
  /// Nothing if no layout will do.
  std::optional<Layout> getRequiredLayout(const FragmentUse &use,
                                          const Layout &layout) const;
};

/// In program order. Loops whose iterations go to fixed threads are left out.
SmallVector<Anchor, 0> findAnchors(KernelOp kernel, Partitions &partitions);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_ANCHORS_H
