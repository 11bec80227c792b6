//===- Block.cpp - The warps of one block and what they share -------------===//

#include "Machine/Block.h"

#include "Checks/Counters.h"

namespace tile::sim {

Block::Block(Launch &launch)
    : shared(launch.kernel, launch.dynamicSharedBytes), races(launch.blocks),
      launch(launch) {
  warps.reserve(launch.blocks.warpsPerBlock);
  for (unsigned index = 0; index < launch.blocks.warpsPerBlock; ++index)
    warps.emplace_back(launch, *this, index);
}

void Block::start(uint32_t index) {
  position = index;
  executed = 0;
  hasPublished = false;
  barriers.clear();
  shared.clear();
  races.clear();
  asyncProxy.clear();
  warpgroups.start();
  for (Warp &warp : warps)
    warp.start();
}

bool Block::advance() {
  bool running = false;
  try {
    running = runWarps();
  } catch (const Error &) {
    // Whatever went wrong may have followed from the value that was read.
    if (!uninitializedRead)
      throw;
  }
  if (!running && uninitializedRead)
    throw Error(*uninitializedRead);
  return running;
}

bool Block::runWarps() {
  uint64_t count = 0;
  bool running = false;
  for (Warp &warp : warps) {
    count += warp.advance();
    running |= warp.live != 0;
  }
  launch.report.instructions += count;
  executed += count;
  if (!running) {
    countWarps();
    return false;
  }

  if (count == 0)
    throw Error{Result::LaunchTimeout,
                "deadlock: no thread can go on, because they wait at divergent "
                "barriers or warp instructions" +
                    describePositions("waiting") +
                    warpgroups.describeStarved()};
  if (executed > launch.options.instructionBudget)
    failAsRunaway();
  return true;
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

void Block::failAsRunaway() const {
  throw Error{Result::LaunchTimeout,
              format("runaway loop: the budget of %lu instructions is spent",
                     launch.options.instructionBudget) +
                  describePositions("still running")};
}

/// One line for each instruction that live threads are at.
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
