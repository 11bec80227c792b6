//===- Profile.h - Counts the traffic of each instruction -----------------===//

#ifndef TILE_SIM_CHECKS_PROFILE_H
#define TILE_SIM_CHECKS_PROFILE_H

#include "Checks/Counters.h"
#include "Link/Kernel.h"
#include "Tile/Sim/Profile.h"

namespace tile::sim {

class Profile {
public:
  /// The profile that this thread has begun, or null.
  static Profile *current() { return active; }

  static void begin(uint64_t sampledInstructions);
  static const std::vector<TileSimTraffic> &end();

  void count(const Warp &warp, Space space, unsigned bytes,
             const Footprint &footprint);

  /// The profile that this thread began last.
  static Profile &ofThisThread();

  uint64_t sampledInstructions = 0;
  std::vector<TileSimActivity> activity;

private:
  struct Entry {
    TileSimTraffic traffic{};
    int64_t mostWasted = -1;
    std::string range;
  };

  static inline thread_local Profile *active = nullptr;

  /// By line and state space.
  std::map<std::pair<unsigned, Space>, Entry> entries;
  std::vector<TileSimTraffic> result;
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_PROFILE_H
