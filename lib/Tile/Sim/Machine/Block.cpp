//===- Block.cpp - The warps of one block and what they share -------------===//

#include "Machine/Block.h"

#include "Checks/Counters.h"
#include "Machine/Cluster.h"

namespace tile::sim {

Block::Block(Launch &launch, Cluster &cluster, unsigned rank)
    : launch(launch), cluster(cluster), rank(rank),
      shared(launch.kernel, launch.dynamicSharedBytes), races(launch.blocks) {
  warps.reserve(launch.blocks.warpsPerBlock);
  for (unsigned index = 0; index < launch.blocks.warpsPerBlock; ++index)
    warps.emplace_back(launch, *this, index);
}

void Block::start(uint32_t index) {
  position = index;
  executed = 0;
  hasPublished = false;
  running = true;
  uses.clear();
  barriers.clear();
  memoryBarriers.clear();
  shared.clear();
  races.clear();
  asyncProxy.clear();
  warpgroups.start();
  for (Warp &warp : warps)
    warp.start();
}

uint64_t Block::advance() {
  uint64_t count = 0;
  bool anyLive = false;
  for (Warp &warp : warps) {
    count += warp.advance();
    anyLive |= warp.live != 0;
  }
  launch.report.instructions += count;
  executed += count;
  running = anyLive;
  if (!running) {
    checkExit();
    countWarps();
  }
  return count;
}

void Block::noteExit(Warp &warp, LaneMask lanes) {
  lastExit = Step::now(warp, lanes);
  barriers.noteExit(warp, lanes);
  cluster.completeIfFull();
}

void Block::mustOutlast(const Use &use) {
  uses[{use.end.warp, use.end.lanes}] = use;
}

void Block::checkExit() {
  memoryBarriers.checkEarlyUses();
  const Clock &known = barriers.knownToExited();
  for (const auto &[timeline, use] : uses)
    if (known.unknownLanes(use.end) && known.unknownLanes(use.otherEnd))
      cluster.reportUnordered(
          lastExit.pc,
          launch.kernel.locate(lastExit.pc) + ": block " +
              launch.gridSize.at(position).str() + " exits while " +
              use.hazard +
              use.step.note(launch, "no thread of it has waited for this"));
}

void Block::countWarps() const {
  for (const Warp &warp : warps) {
    TileSimReport one{};
    one.warps = 1;
    one.longestWarp = one.shortestWarp = warp.length;
    accumulate(launch.report, one);
  }
  if (launch.activity)
    launch.activity->finishBlock(warps);
}

std::string Block::describeShared(uint64_t address) const {
  std::string text = shared.describe(address);
  if (cluster.blocks.size() > 1)
    text += " in block " + launch.gridSize.at(position).str();
  return text;
}

std::string Block::describePositions(const char *verb) const {
  std::map<Pc, std::vector<LaneMask>> groups;
  for (const Warp &warp : warps) {
    for (unsigned lane : EachLane{warp.live}) {
      std::vector<LaneMask> &group = groups[warp.position(lane)];
      group.resize(warps.size());
      group[warp.index] |= laneBit(lane);
    }
  }
  std::string text;
  for (const auto &[pc, lanes] : groups)
    text += "\n  " + launch.kernel.locate(pc) + ": " +
            launch.describeThreads(position, lanes) + " " + verb;
  return text;
}

} // namespace tile::sim
