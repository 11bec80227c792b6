//===- Partitions.h - The threads that run a block together -----*- C++ -*-===//

#ifndef TILE_ANALYSIS_PARTITIONS_H
#define TILE_ANALYSIS_PARTITIONS_H

#include "Tile/Analysis/Uniformity.h"

namespace mlir::tile {

/// A range of a block's threads: all of them, or some whole warps.
struct Partition {
  int64_t first = 0;
  int64_t size = 0;

  static Partition of(PartitionOp op);
  /// That of the nearest `tile.partition` around `op`, or else the whole block.
  static Partition around(Operation *op);

  int64_t getEnd() const { return first + size; }
  bool contains(int64_t thread) const {
    return first <= thread && thread < getEnd();
  }
  bool operator==(const Partition &other) const {
    return first == other.first && size == other.size;
  }
  bool operator!=(const Partition &other) const { return !(*this == other); }
};

class Partitions {
public:
  explicit Partitions(KernelOp kernel) : kernel(kernel), uniformity(kernel) {}

  /// The threads that run `block`, always together. Nothing if some of the
  /// partition around it may stay out.
  std::optional<Partition> find(Block *block) const;

  /// Fails, with a diagnostic, unless whole partitions do each collective op.
  LogicalResult requireForCollectives() const;

  const Uniformity &getUniformity() const { return uniformity; }

  /// Whether threads that enter `op` together may take different paths in it.
  /// Those of a `tile.partition` do not.
  bool diverges(Operation *op) const;

private:
  KernelOp kernel;
  Uniformity uniformity;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_PARTITIONS_H
