//===- Partitions.h - The threads that run a block together -----*- C++ -*-===//
//-*-===//

#ifndef TILE_ANALYSIS_PARTITIONS_H
#define TILE_ANALYSIS_PARTITIONS_H

#include "Tile/Analysis/Uniformity.h"

namespace mlir::tile {

/// A range of a block's threads: all of them, or some whole warps.
struct Partition {
  int64_t first = 0;
  int64_t size = 0;

  bool operator==(const Partition &other) const {
    return first == other.first && size == other.size;
  }
  bool operator!=(const Partition &other) const { return !(*this == other); }
};

class Partitions {
public:
  explicit Partitions(KernelOp kernel) : kernel(kernel), uniformity(kernel) {}

  /// The threads that run `block`, always together. Nothing if they are not a
  /// partition, or if that is known only at run time.
  std::optional<Partition> find(Block *block);

  /// The partition of the nearest block around `op` that has one.
  Partition getAround(Operation *op);

  /// Fails, with a diagnostic, if a collective op has no partition.
  LogicalResult requireForCollectives();

  const Uniformity &getUniformity() const { return uniformity; }

  /// Whether threads that reach `op` together may diverge inside it.
  bool diverges(Operation *op) const;

private:
  std::optional<Partition> narrow(Partition partition, Value condition,
                                  bool holds) const;

  KernelOp kernel;
  Uniformity uniformity;
  DenseMap<Block *, std::optional<Partition>> partitions;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_PARTITIONS_H
