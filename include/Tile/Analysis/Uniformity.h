//===- Uniformity.h - What differs between threads --------------*- C++ -*-===//
//
// A value is *varying* if two threads of a block may see it differently: it
// comes from a thread id, a shuffle, an atomic, or a local tile that varies. A
// block is *divergent* if some threads may run it while others do not. Both
// answers err towards "yes". Only the threads that allocate a local tile count
// for it: a counter that lives inside `if (thread < 32)` need not vary.
//
// The coordinates of a `tile.parallel` do not count as varying, since its
// iterations mean the same whichever threads run them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_UNIFORMITY_H
#define TILE_ANALYSIS_UNIFORMITY_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

class Uniformity {
public:
  explicit Uniformity(KernelOp kernel);

  /// For a local tile, whether its contents vary.
  bool isVarying(Value value) const { return varying.contains(value); }

  bool isDivergent(Block *block) const { return divergent.contains(block); }

  /// Whether threads that reach the op around `block` together may part there.
  bool isSteered(Block *block) const { return steered.contains(block); }

  /// Whether `op` alone, whatever is inside it, must be run by each thread.
  bool isPerThread(Operation *op) const;

  /// Whether `op` or any op inside it must be run by each thread.
  bool containsPerThread(Operation *op) const;

private:
  /// Whether some of the threads that run `from` may run `op`, inside it, while
  /// others do not.
  bool maySkip(Operation *op, Block *from) const;
  void visit(Operation *op);

  DenseSet<Value> varying;
  DenseSet<Block *> divergent;
  DenseSet<Block *> steered;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_UNIFORMITY_H
