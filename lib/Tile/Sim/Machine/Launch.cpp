//===- Launch.cpp - One run of a kernel over its grid ---------------------===//

#include "Machine/Launch.h"

#include "Checks/Profile.h"
#include "Machine/Cluster.h"

#include <algorithm>

namespace tile::sim {

unsigned Launch::blocksPerMultiprocessor() const {
  uint64_t sharedBytes = kernel.staticSharedBytes + dynamicSharedBytes;
  return std::min<uint64_t>(
      {device.blocksPerMultiprocessor,
       device.threadsPerMultiprocessor / alignUp(blockSize.count(), warpSize),
       (device.sharedBytes + limits::reservedSharedBytes) /
           (sharedBytes + limits::reservedSharedBytes)});
}

uint64_t Launch::residentClusters() const {
  uint64_t room = uint64_t(device.multiprocessors) * blocksPerMultiprocessor();
  return std::max<uint64_t>(room / clusterSize.count(), 1);
}

// Clusters run one after another in the same storage. A further cluster starts
// beside them only when they seem to be waiting for one.
void Launch::run() {
  blocks.warpsPerBlock = (blockSize.count() + warpSize - 1) / warpSize;
  if (gridSize.count() > Agent::first / blocks.warpsPerBlock)
    throw Error{Result::NotSupported, "the grid is too large to simulate"};

  uint32_t started = 0;
  uint64_t clusters = clusterGrid().count();

  Profile *profile = Profile::current();
  if (profile)
    activity.emplace(kernel);
  auto hasSampledEnough = [&] {
    return profile && report.instructions >= profile->sampledInstructions;
  };

  std::vector<std::unique_ptr<Cluster>> resident;
  uint64_t waitingSince = 0;
  do {
    bool waiting = resident.empty() || (polled && !signalled);
    // Blocks that all wait for one another share one budget.
    if (!waiting)
      waitingSince = report.instructions;
    else if (report.instructions - waitingSince > options.instructionBudget)
      resident.front()->failAsRunaway();
    if (waiting && started < clusters && resident.size() < residentClusters())
      resident.emplace_back(std::make_unique<Cluster>(*this))->start(started++);

    polled = signalled = false;
    for (std::unique_ptr<Cluster> &cluster : resident) {
      if (cluster->advance())
        continue;
      signalled = true;
      if (started < clusters && !hasSampledEnough())
        cluster->start(started++);
      else
        cluster.reset();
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
  const Agent *agent = blocks.agentOf(moment);
  if (agent && agent->kind == Agent::MemoryBarrier)
    return "block " + gridSize.at(agent->block).str();
  std::vector<LaneMask> lanes(blocks.warpsPerBlock);
  lanes[agent ? agent->place : moment.warp % blocks.warpsPerBlock] =
      moment.lanes;
  return describeThreads(blocks.blockOf(moment), lanes);
}

} // namespace tile::sim
