//===- Agent.h - Hardware that works beside the threads -------------------===//
//
// An asynchronous copy belongs to no thread, so it has a timeline of its own in
// the vector clocks. Its accesses are recorded at the moment of its completion,
// and the wait for it acquires that moment. The race detector then finds any
// access that is not ordered after the wait, whatever the schedule was.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_CHECKS_AGENT_H
#define TILE_SIM_CHECKS_AGENT_H

#include "Checks/Clock.h"

namespace tile::sim {

struct Agent {
  enum Kind : uint8_t {
    /// A memory barrier, from one `mbarrier.init` on. See the times below.
    MemoryBarrier,
    /// A warp's bulk stores, as they read their source and as they write their
    /// destination. A lane's time counts its bulk groups from 1.
    StoreReads,
    StoreWrites,
    /// Those of a warp's `cp.async` that a memory barrier tracks.
    TrackedCopies,
    /// The time counts the barrier's completions.
    ClusterBarrier,
  };

  Kind kind;
  uint32_t block;
  /// The barrier's shared address, or the warp's index in its block.
  uint32_t place;

  /// In a Moment, agents are numbered from here, after all warps.
  static constexpr uint32_t first = Clock::mostWarps / 2;
  static bool owns(Moment moment) { return moment.warp >= first; }

  static constexpr uint32_t timeOfInit = 1, timeOfPhase0 = 2;
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_AGENT_H
