//===- Activity.h - Finds where threads are idle, and why -----------------===//
//
// A block lasts as long as its longest warp. For that long each of its lanes is
// active, or idle in a warp that runs, or in a warp that has less to do.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_CHECKS_ACTIVITY_H
#define TILE_SIM_CHECKS_ACTIVITY_H

#include "Link/Kernel.h"
#include "Tile/Sim/Profile.h"

namespace tile::sim {

/// Counts by instruction, for one launch.
class Activity {
public:
  explicit Activity(const Kernel &kernel)
      : kernel(kernel), totals(kernel.code.size()) {}

  /// `lanes` work on the instruction that `warp` is executing.
  void count(const Warp &warp, LaneMask lanes);
  void finishBlock(const std::vector<Warp> &warps);

  /// Adds an entry for each instruction that the finished blocks ran.
  void report(std::vector<TileSimActivity> &entries) const;

private:
  /// What one warp did at one instruction.
  struct Visits {
    uint64_t runs = 0, lanes = 0;
    LaneMask who = 0;
  };

  struct Total {
    TileSimActivity entry{};
    /// The runs of each block's most frequent warp.
    uint64_t turns = 0;

    /// How many of a block's threads take a turn, on average.
    double width() const {
      return turns ? double(entry.activeLanes) / double(turns) : 0;
    }
  };

  void countShortfall(const Warp &warp, const Warp &longest);
  std::optional<Pc> findCause(Pc pc, const std::vector<Pc> &dominators) const;

  const Kernel &kernel;
  std::vector<Total> totals;
  /// For the blocks that are running.
  std::map<const Warp *, std::vector<Visits>> visits;
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_ACTIVITY_H
