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

TileSimTraffic *Profile::add(const Warp &warp, Space space, unsigned bytes,
                             uint64_t address, uint64_t count, uint64_t ideal) {
  unsigned line = warp.kernel.code[warp.pc()].statement->line;
  Entry &entry = entries[{line, space}];
  TileSimTraffic &traffic = entry.traffic;
  traffic.count += count;
  traffic.ideal += ideal;
  if (int64_t(count - ideal) <= entry.mostWasted)
    return nullptr;
  entry.mostWasted = int64_t(count - ideal);
  traffic.ptxLine = line;
  traffic.isShared = space == Space::Shared;
  traffic.bytes = bytes;
  if (traffic.isShared) {
    traffic.offset = int64_t(address - warp.kernel.dynamicSharedOffset);
  } else if (const auto *range = warp.launch.memory.nearest(address)) {
    traffic.offset = int64_t(address - range->address);
    entry.range = range->name;
  }
  return &traffic;
}

void Profile::count(const Warp &warp, Space space, unsigned bytes,
                    const Footprint &footprint) {
  if (!footprint.lanes)
    return;
  TileSimReport report{};
  if (space == Space::Shared)
    footprint.countWavefronts(bytes, report);
  else
    footprint.countSectors(bytes, report);
  if (TileSimTraffic *worst = add(
          warp, space, bytes, footprint.addresses[firstLane(footprint.lanes)],
          report.sharedWavefronts + report.globalSectors,
          report.sharedWavefrontsIdeal + report.globalSectorsIdeal))
    worst->step = findCommonestStep(footprint);
}

void Profile::countBulk(const Warp &warp, unsigned rowBytes, uint64_t address,
                        uint64_t sectors, uint64_t ideal) {
  add(warp, Space::Global, rowBytes, address, sectors, ideal);
}

} // namespace tile::sim

void TileSimBeginProfile(uint64_t sampledInstructions) {
  tile::sim::Profile::begin(sampledInstructions);
}

void TileSimLimitActivity(const char *kernel, uint32_t warps) {
  tile::sim::Profile::ofThisThread().activeWarps[kernel] = warps;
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
