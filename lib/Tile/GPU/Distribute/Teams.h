//===- Teams.h - The threads that do a collective op together ---*- C++ -*-===//

#ifndef TILE_LIB_GPU_DISTRIBUTE_TEAMS_H
#define TILE_LIB_GPU_DISTRIBUTE_TEAMS_H

#include "Tile/Analysis/Uniformity.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// A range of a block's threads: all of them, or some whole warps.
struct Team {
  int64_t first = 0;
  int64_t size = 0;

  bool operator==(const Team &other) const {
    return first == other.first && size == other.size;
  }
  bool operator!=(const Team &other) const { return !(*this == other); }

  /// This thread's number within the team.
  Value buildRank(KernelBuilder &b, KernelOp kernel) const;
};

/// Whether `root` may wait for another team or block, and so see writes that
/// are not inside it.
bool waitsForOthers(Operation *root);

class Teams {
public:
  explicit Teams(KernelOp kernel) : kernel(kernel), uniformity(kernel) {}

  /// The threads that run `block`, always together. Nothing if they are not a
  /// team, or if that is known only at run time.
  std::optional<Team> find(Block *block);

  /// The team of the nearest block around `op` that has one.
  Team getAround(Operation *op);

  /// Fails, with a diagnostic, if a collective op has no team.
  LogicalResult requireForCollectives();

  const Uniformity &getUniformity() const { return uniformity; }

  /// Whether threads that reach `op` together may part inside it.
  bool parts(Operation *op) const;

private:
  std::optional<Team> narrow(Team team, Value condition, bool holds) const;

  KernelOp kernel;
  Uniformity uniformity;
  DenseMap<Block *, std::optional<Team>> teams;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_TEAMS_H
