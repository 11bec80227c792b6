//===- Launch.h - One run of a kernel over its grid -----------------------===//

#ifndef TILE_SIM_MACHINE_LAUNCH_H
#define TILE_SIM_MACHINE_LAUNCH_H

#include "Checks/Activity.h"
#include "Checks/RaceDetector.h"
#include "DeviceProfile.h"
#include "Link/Kernel.h"
#include "Machine/GlobalMemory.h"
#include "Tile/Sim/Sim.h"

namespace tile::sim {

class Launch {
public:
  Launch(const Kernel &kernel, const GlobalMemory &memory)
      : kernel(kernel), memory(memory) {}

  /// Runs every block, on this thread and in a fixed order, so that results
  /// and messages repeat. Throws the first Error found.
  void run();

  /// How many the device could hold at once, registers aside.
  unsigned blocksPerMultiprocessor() const;
  uint64_t residentClusters() const;

  /// The grid's size in clusters.
  Dim3 clusterGrid() const {
    return {gridSize.x / clusterSize.x, gridSize.y / clusterSize.y,
            gridSize.z / clusterSize.z};
  }

  /// Records a warning, unless the instruction at `pc` has had one.
  void warn(Pc pc, const std::string &message);
  bool hasWarned(Pc pc) const { return warnings.count(pc); }

  /// For messages: "threads 0-31, 64 of block (1, 0, 0)". `lanes` has a mask
  /// for each warp of the block.
  std::string describeThreads(uint32_t block,
                              const std::vector<LaneMask> &lanes) const;
  std::string describeThreads(Moment moment) const;

  const Kernel &kernel;
  const GlobalMemory &memory;
  DeviceProfile device;
  Dim3 gridSize, blockSize;
  Dim3 clusterSize;
  bool hasExplicitClusters = false;
  unsigned dynamicSharedBytes = 0;
  std::vector<uint8_t> parameters;
  TileSimOptions options;

  BlockFacts blocks;
  RaceDetector races{blocks};
  TileSimReport report{};
  /// Only in a profile.
  std::optional<Activity> activity;
  std::map<Pc, std::string> warnings;

  /// Whether, in this round of the blocks, a thread read a flag in global
  /// memory once more, and whether one changed a flag.
  bool polled = false, signalled = false;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_LAUNCH_H
