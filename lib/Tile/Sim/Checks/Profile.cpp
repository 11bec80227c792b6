//===- Profile.cpp - Counts the traffic of each instruction ---------------===//

#include "Checks/Profile.h"

#include "Machine/Launch.h"
#include "Machine/Warp.h"

namespace tile::sim {

Profile &Profile::ofThisThread() {
  static thread_local Profile profile;
  return profile;
}

void Profile::begin(uint64_t sampledInstructions) {
  active = &(ofThisThread() = Profile());
  active->sampledInstructions = sampledInstructions;
}

const std::vector<TileSimTraffic> &Profile::end() {
  active = nullptr;
  Profile &profile = ofThisThread();
  profile.result.clear();
  for (auto &[key, entry] : profile.entries) {
    entry.traffic.range = entry.range.c_str();
    profile.result.push_back(entry.traffic);
  }
  return profile.result;
}

static int64_t findCommonestStep(const Footprint &footprint) {
  std::map<int64_t, unsigned> votes{{0, 0}};
  uint64_t previous = footprint.addresses[firstLane(footprint.lanes)];
  for (unsigned lane : EachLane{footprint.lanes & (footprint.lanes - 1)}) {
    ++votes[int64_t(footprint.addresses[lane] - previous)];
    previous = footprint.addresses[lane];
  }
  auto hasFewer = [](auto &lhs, auto &rhs) { return lhs.second < rhs.second; };
  return std::max_element(votes.begin(), votes.end(), hasFewer)->first;
}

void Profile::count(const Warp &warp, Space space, unsigned bytes,
                    const Footprint &footprint) {
  if (!footprint.lanes)
    return;
  bool isShared = space == Space::Shared;
  TileSimReport report{};
  if (isShared)
    footprint.countWavefronts(bytes, report);
  else
    footprint.countSectors(bytes, report);
  uint64_t count = report.sharedWavefronts + report.globalSectors;
  uint64_t ideal = report.sharedWavefrontsIdeal + report.globalSectorsIdeal;

  unsigned line = warp.kernel.code[warp.pc()].statement->line;
  Entry &entry = entries[{line, space}];
  TileSimTraffic &traffic = entry.traffic;
  traffic.count += count;
  traffic.ideal += ideal;
  if (int64_t(count - ideal) <= entry.mostWasted)
    return;
  entry.mostWasted = int64_t(count - ideal);
  traffic.ptxLine = line;
  traffic.isShared = isShared;
  traffic.bytes = bytes;
  traffic.step = findCommonestStep(footprint);
  uint64_t first = footprint.addresses[firstLane(footprint.lanes)];
  if (isShared) {
    traffic.offset = int64_t(first - warp.kernel.dynamicSharedOffset);
  } else if (const auto *range = warp.launch.memory.nearest(first)) {
    traffic.offset = int64_t(first - range->address);
    entry.range = range->name;
  }
}

} // namespace tile::sim

void TileSimBeginProfile(uint64_t sampledInstructions) {
  tile::sim::Profile::begin(sampledInstructions);
}

uint64_t TileSimEndProfile(const TileSimTraffic **traffic) {
  const std::vector<TileSimTraffic> &entries = tile::sim::Profile::end();
  *traffic = entries.data();
  return entries.size();
}

uint64_t TileSimGetActivity(const TileSimActivity **activity) {
  const std::vector<TileSimActivity> &entries =
      tile::sim::Profile::ofThisThread().activity;
  *activity = entries.data();
  return entries.size();
}
