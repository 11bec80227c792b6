//===- Block.h - The warps of one block and what they share ---------------===//

#ifndef TILE_SIM_MACHINE_BLOCK_H
#define TILE_SIM_MACHINE_BLOCK_H

#include "Checks/AsyncProxy.h"
#include "Machine/Barriers.h"
#include "Machine/Launch.h"
#include "Machine/SharedMemory.h"
#include "Machine/Warpgroups.h"

namespace tile::sim {

class Block {
public:
  explicit Block(Launch &launch);
  Block(const Block &) = delete;

  /// Prepares to run as the block at `index` in the grid.
  void start(uint32_t index);
  /// Gives each warp a turn. Returns false once all threads have exited.
  bool advance();

  [[noreturn]] void failAsRunaway() const;

  uint32_t index() const { return position; }

  std::vector<Warp> warps;
  Barriers barriers{warps};
  Warpgroups warpgroups{warps};
  SharedMemory shared;
  RaceDetector races;
  AsyncProxy asyncProxy;
  /// Whether another block could learn of anything that this one did.
  bool hasPublished = false;
  /// The first read of unwritten shared memory. It is held back until the
  /// block ends, because if a write comes late the fault is really a race.
  std::optional<Error> uninitializedRead;

private:
  bool runWarps();
  void countWarps() const;
  std::string describePositions(const char *verb) const;

  Launch &launch;
  uint32_t position = 0;
  uint64_t executed = 0;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_BLOCK_H
