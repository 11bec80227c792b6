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

  /// For a bulk copy, whose first row in global memory lies at `address`.
  void countBulk(const Warp &warp, unsigned rowBytes, uint64_t address,
                 uint64_t sectors, uint64_t ideal);

  /// The profile that this thread began last.
  static Profile &ofThisThread();

  uint64_t sampledInstructions = 0;
  std::vector<TileSimActivity> activity;
  /// By entry, where the activity of only its first warps counts.
  std::map<std::string, uint32_t, std::less<>> activeWarps;

private:
  struct Entry {
    TileSimTraffic traffic{};
    int64_t mostWasted = -1;
    std::string range;
  };

  /// Returns the instruction's traffic if this execution wasted most so far.
  TileSimTraffic *add(const Warp &warp, Space space, unsigned bytes,
                      uint64_t address, uint64_t count, uint64_t ideal);

  static inline thread_local Profile *active = nullptr;

  /// By line and state space.
  std::map<std::pair<unsigned, Space>, Entry> entries;
  std::vector<TileSimTraffic> result;
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_PROFILE_H
