//===- Interior.h - Where a loop needs no guards ----------------*- C++ -*-===//
//
// Most guards in a loop over `j` are of the form `base + j < bound`, and hold
// for a leading run of iterations. A mapping runs those without the guards, and
// the rest with them. Which way a comparison is expected to go is only a guess
// about speed: the count of iterations for which the guess holds is exact.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UTILS_INTERIOR_H
#define TILE_UTILS_INTERIOR_H

#include "Tile/Analysis/Lanes.h"
#include "Tile/IR/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

class Interior {
public:
  /// Looks at the comparisons that steer `loop`, which has one dimension.
  explicit Interior(ParallelOp loop);

  /// Whether any guard depends on the coordinate.
  bool hasEdge() const;

  /// Builds, before the loop, the number of leading iterations in which every
  /// guess holds: from zero to `extent`.
  Value buildCount(KernelBuilder &b, OpFoldResult extent);

  /// Builds the condition that every guess holds in the first `count`.
  Value buildCondition(KernelBuilder &b, int64_t count);

  /// Replaces the comparisons, in a copy of the loop, with the guesses.
  void assume(ParallelOp copy, const IRMapping &mapping) const;

private:
  struct Guess {
    arith::CmpIOp comparison;
    bool outcome;
    /// Null if the comparison does not depend on the coordinate.
    Value moving;
    Value bound;
    /// Under the guess, `moving <predicate> bound`.
    arith::CmpIPredicate predicate;
    int64_t stride = 0;
  };

  /// What must hold at the start, and limits on the number of iterations.
  struct Limits {
    Value condition;
    SmallVector<Value> counts;
  };

  void consider(const Lanes &lanes, Value condition, bool isGuard);
  Limits buildLimits(KernelBuilder &b);

  ParallelOp loop;
  SmallVector<Guess> guesses;
};

} // namespace mlir::tile

#endif // TILE_UTILS_INTERIOR_H
