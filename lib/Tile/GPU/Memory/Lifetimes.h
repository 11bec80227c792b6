//===- Lifetimes.h - When shared tiles are alive ----------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_LIFETIMES_H
#define TILE_LIB_GPU_MEMORY_LIFETIMES_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// The outermost loop around `op` that `tile` outlives, or else `op`.
Operation *findLoopOfUse(Operation *op, AllocOp tile);

class Lifetimes {
public:
  /// A stretch of the kernel's text, both ends included.
  struct Span {
    unsigned first;
    unsigned last;

    bool overlaps(Span other) const {
      return first <= other.last && other.first <= last;
    }
  };

  explicit Lifetimes(KernelOp kernel);

  /// The shared tiles, in program order.
  ArrayRef<AllocOp> getTiles() const { return tiles; }

  Span getSpan(Operation *op) const { return spans.at(op); }

  /// From a tile's first use to its last, in any partition that may run
  /// meanwhile.
  Span getLife(AllocOp tile) const { return lives.at(tile); }

private:
  void number(Operation *op, unsigned &next);

  SmallVector<AllocOp> tiles;
  DenseMap<Operation *, Span> spans;
  DenseMap<Operation *, Span> lives;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_LIFETIMES_H
