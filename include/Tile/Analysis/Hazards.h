//===- Hazards.h - Which accesses a barrier must separate -------*- C++ -*-===//

#ifndef TILE_ANALYSIS_HAZARDS_H
#define TILE_ANALYSIS_HAZARDS_H

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Uniformity.h"

namespace mlir::tile {

/// An access since the last barrier.
struct PendingAccess {
  Access access;
  /// The loop in an earlier trip of which it happened, if any.
  Operation *loop = nullptr;
};

class Hazards {
public:
  /// `threadIds` holds the kernel's only `tile.thread_id` for each dimension,
  /// so that indices can be compared. It is empty if the kernel has none.
  Hazards(const Uniformity &uniformity, ArrayRef<Value> threadIds)
      : uniformity(uniformity), threadIds(threadIds) {}

  /// Whether two threads of a block may touch one element, at least one of them
  /// writing, in an order that nothing else settles. It errs towards "yes".
  bool isHazard(const PendingAccess &earlier, const Access &later);

private:
  /// Whether two accesses can touch one element only if one thread makes both.
  bool haveSameThread(const Access &lhs, const Access &rhs,
                      function_ref<bool(Value)> isShared);
  /// The same, where they are in parallel loops that a GPU has laid out.
  bool haveSameThreadInLoops(const Access &lhs, const Access &rhs,
                             function_ref<bool(Value)> isShared);

  const Uniformity &uniformity;
  SmallVector<Value> threadIds;
  IndexAnalysis analysis;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_HAZARDS_H
