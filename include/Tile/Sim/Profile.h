//===- Profile.h - The simulator's counts for each instruction ------------===//

#ifndef TILE_SIM_PROFILE_H
#define TILE_SIM_PROFILE_H

#include "Tile/Export.h"

#include <cstdint>

extern "C" {

/// What one PTX instruction did in one state space.
struct TileSimTraffic {
  uint32_t ptxLine;
  /// Otherwise it is global memory.
  bool isShared;
  /// How many bytes each thread accesses. A bulk copy has those of a row of its
  /// box.
  uint32_t bytes;
  /// Wavefronts or sectors, summed over all executions.
  uint64_t count;
  uint64_t ideal;
  /// Of the execution that wasted most: the commonest distance from one
  /// thread's address to the next, and where the first thread's lay. That is
  /// an offset in dynamic shared memory, or in the global range `range`.
  int64_t step;
  int64_t offset;
  const char *range;
};

/// How the threads of one launch spent their time at one PTX instruction.
struct TileSimActivity {
  uint32_t ptxLine;
  /// The line of the branch or guard that keeps threads from it, or 0.
  uint32_t causeLine;
  /// Lanes that worked, and that did not while their warp ran it.
  uint64_t activeLanes;
  uint64_t idleLanes;
  /// The lanes of warps that are shorter than their block's longest for not
  /// running it, and have no other work to speak of.
  double idleWarpLanes;
  /// For each warp of a block, the lanes that ever worked on it.
  uint32_t threads[32];
};

/// Starts to count by instruction on this thread. Until the profile ends, a
/// launch is only sampled: once it has executed `sampledInstructions`, it
/// starts no block but those that a running one may wait for. It prints
/// nothing.
TILE_EXPORT void TileSimBeginProfile(uint64_t sampledInstructions);

/// Leaves all but the first `warps` of each block of the entry `kernel` out of
/// the activity of the profile that has begun.
TILE_EXPORT void TileSimLimitActivity(const char *kernel, uint32_t warps);

/// Ends the profile. Sets `traffic` to its entries, which are valid until the
/// next one begins, and returns their number.
TILE_EXPORT uint64_t TileSimEndProfile(const TileSimTraffic **traffic);

/// The same for the activity in the profile that ended last.
TILE_EXPORT uint64_t TileSimGetActivity(const TileSimActivity **activity);

} // extern "C"

#endif // TILE_SIM_PROFILE_H
