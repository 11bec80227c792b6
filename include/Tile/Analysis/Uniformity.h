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

  /// The innermost block around `op` that some threads may enter while others
  /// do not, if there is one. With `from`, only blocks inside that one count.
  Block *findDivergence(Operation *op, Block *from = nullptr) const;

  /// Whether `op` alone, whatever is inside it, must be run by each thread.
  bool isPerThread(Operation *op) const;

  /// Whether `op` or any op inside it must be run by each thread.
  bool containsPerThread(Operation *op) const;

private:
  void visit(Operation *op);

  DenseSet<Value> varying;
  DenseSet<Block *> divergent;
  DenseSet<Block *> steered;
};

/// The one thread that can reach `op`, if a condition around it names one.
std::optional<int64_t> getOnlyThread(Operation *op);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_UNIFORMITY_H
