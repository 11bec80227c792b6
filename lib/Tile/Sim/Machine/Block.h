//===- Block.h - The warps of one block and what they share ---------------===//

#ifndef TILE_SIM_MACHINE_BLOCK_H
#define TILE_SIM_MACHINE_BLOCK_H

#include "Checks/AsyncProxy.h"
#include "Machine/Barriers.h"
#include "Machine/Launch.h"
#include "Machine/MemoryBarriers.h"
#include "Machine/SharedMemory.h"
#include "Machine/Warpgroups.h"

namespace tile::sim {

class Cluster;

class Block {
public:
  /// Something that uses the block's shared memory and is not its own thread.
  struct Use {
    Step step;
    /// Either shows that it is over.
    Moment end, otherEnd;
    /// Completes "a block exits while".
    const char *hazard;
  };

  Block(Launch &launch, Cluster &cluster, unsigned rank);
  Block(const Block &) = delete;

  /// Prepares to run as the block at `index` in the grid.
  void start(uint32_t index);
  /// Gives each warp a turn. Returns how many instructions they ran.
  uint64_t advance();
  bool isRunning() const { return running; }
  bool hasSpentBudget() const {
    return executed > launch.options.instructionBudget;
  }

  void noteExit(Warp &warp, LaneMask lanes);
  /// Requires that some thread knows `use` to be over when it exits.
  void mustOutlast(const Use &use);

  /// For messages: one line for each instruction that live threads are at.
  std::string describePositions(const char *verb) const;
  /// For messages: a place in shared memory, with its block in a cluster.
  std::string describeShared(uint64_t address) const;

  uint32_t index() const { return position; }

  Launch &launch;
  Cluster &cluster;
  const unsigned rank;

  std::vector<Warp> warps;
  Barriers barriers{warps};
  Warpgroups warpgroups{warps};
  MemoryBarriers memoryBarriers;
  SharedMemory shared;
  RaceDetector races;
  AsyncProxy asyncProxy;
  /// Whether another block could learn of anything that this one did.
  bool hasPublished = false;
  /// The first read of unwritten shared memory. It is held back until the
  /// cluster ends, because if a write comes late the fault is really a race.
  std::optional<Error> uninitializedRead;
  Step lastExit;

private:
  void checkExit();
  void countWarps() const;

  uint32_t position = 0;
  bool running = false;
  uint64_t executed = 0;
  /// By the timeline of their ends, on which the latest stands in for the rest.
  std::map<std::pair<uint32_t, LaneMask>, Use> uses;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_BLOCK_H
