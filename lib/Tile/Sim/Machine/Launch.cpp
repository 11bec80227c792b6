//===- Launch.cpp - One run of a kernel over its grid ---------------------===//

#include "Machine/Launch.h"

#include "Checks/Profile.h"
#include "Machine/Block.h"

#include <algorithm>

namespace tile::sim {

/// How many blocks the device could hold at once, registers aside.
static uint64_t residencyLimit(const Launch &launch) {
  uint64_t sharedBytes =
      launch.kernel.staticSharedBytes + launch.dynamicSharedBytes;
  const DeviceProfile &device = launch.device;
  return device.multiprocessors *
         std::min<uint64_t>(
             {device.blocksPerMultiprocessor,
              device.threadsPerMultiprocessor / warpSize /
                  launch.blocks.warpsPerBlock,
              device.sharedBytes /
                  std::clamp<uint64_t>(sharedBytes, 1, device.sharedBytes)});
}

// Blocks run one after another in the same storage. A further block starts
// beside them only when they seem to be waiting for one.
void Launch::run() {
  blocks.warpsPerBlock = (blockSize.count() + warpSize - 1) / warpSize;
  if (gridSize.count() > Clock::mostWarps / blocks.warpsPerBlock)
    throw Error{Result::NotSupported, "the grid is too large to simulate"};

  uint32_t started = 0;
  auto startNext = [&](Block &block) {
    blocks.sealed.push_back(false);
    block.start(started++);
  };

  Profile *profile = Profile::current();
  if (profile)
    activity.emplace(kernel);
  auto hasSampledEnough = [&] {
    return profile && report.instructions >= profile->sampledInstructions;
  };

  std::vector<std::unique_ptr<Block>> resident;
  uint64_t waitingSince = 0;
  do {
    bool waiting = resident.empty() || (polled && !signalled);
    // Blocks that all wait for one another share one budget.
    if (!waiting)
      waitingSince = report.instructions;
    else if (report.instructions - waitingSince > options.instructionBudget)
      resident.front()->failAsRunaway();
    if (waiting && started < gridSize.count() &&
        resident.size() < residencyLimit(*this))
      startNext(*resident.emplace_back(std::make_unique<Block>(*this)));

    polled = signalled = false;
    for (std::unique_ptr<Block> &block : resident) {
      if (block->advance())
        continue;
      blocks.sealed[block->index()] = !block->hasPublished;
      signalled = true;
      if (started < gridSize.count() && !hasSampledEnough())
        startNext(*block);
      else
        block.reset();
    }
    resident.erase(std::remove(resident.begin(), resident.end(), nullptr),
                   resident.end());
  } while (!resident.empty());
  if (activity)
    activity->report(profile->activity);
}

void Launch::warn(Pc pc, const std::string &message) {
  warnings.try_emplace(pc, message);
}

std::string Launch::describeThreads(uint32_t block,
                                    const std::vector<LaneMask> &lanes) const {
  auto has = [&](unsigned thread) {
    return thread / warpSize < lanes.size() &&
           (lanes[thread / warpSize] & laneBit(thread % warpSize));
  };
  constexpr unsigned mostRuns = 6;
  std::string list;
  unsigned runs = 0;
  for (unsigned first = 0; first < blockSize.count(); ++first) {
    if (!has(first))
      continue;
    unsigned last = first;
    while (has(last + 1))
      ++last;
    if (++runs > mostRuns) {
      list += ", ...";
      break;
    }
    list += format(runs == 1 ? "%u" : ", %u", first);
    list += last == first ? "" : format("-%u", last);
    first = last;
  }
  bool several = list.find_first_of("-,") != std::string::npos;
  return (several ? "threads " : "thread ") + list + " of block " +
         gridSize.at(block).str();
}

std::string Launch::describeThreads(Moment moment) const {
  std::vector<LaneMask> lanes(blocks.warpsPerBlock);
  lanes[moment.warp % blocks.warpsPerBlock] = moment.lanes;
  return describeThreads(blocks.blockOf(moment), lanes);
}

} // namespace tile::sim
