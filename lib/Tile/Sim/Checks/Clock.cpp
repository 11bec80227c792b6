//===- Clock.cpp - What is known to have happened before ------------------===//

#include "Checks/Clock.h"

#include <algorithm>

namespace tile::sim {

Clock::Clock(Moment moment)
    : moments(std::make_shared<std::vector<Moment>>(1, moment)) {}

LaneMask Clock::unknownLanes(Moment moment) const {
  if (empty())
    return moment.lanes;
  auto known = std::partition_point(
      moments->begin(), moments->end(),
      [&](const Moment &entry) { return entry.warp < moment.warp; });
  for (; known != moments->end() && known->warp == moment.warp &&
         known->time >= moment.time;
       ++known)
    moment.lanes &= ~known->lanes;
  return moment.lanes;
}

static Moment markFenced(Moment moment, Space space) {
  moment.warp += (space == Space::Shared ? 1 : 2) * Clock::mostWarps;
  return moment;
}

Clock Clock::fenced(Space space) const {
  if (empty())
    return {};
  auto marked = std::make_shared<std::vector<Moment>>();
  for (Space each : {Space::Shared, Space::Global})
    if (space == each || space == Space::Generic)
      for (Moment moment : *moments)
        if (moment.warp < mostWarps)
          marked->push_back(markFenced(moment, each));
  Clock result;
  result.moments = std::move(marked);
  return result;
}

LaneMask Clock::unfencedLanes(Moment moment, Space space) const {
  return unknownLanes(markFenced(moment, space));
}

void Clock::join(const Clock &other) {
  if (other.empty() || isSameObject(other))
    return;
  if (empty()) {
    moments = other.moments;
    return;
  }

  std::vector<Moment> merged(moments->size() + other.moments->size());
  std::merge(moments->begin(), moments->end(), other.moments->begin(),
             other.moments->end(), merged.begin(),
             [](const Moment &a, const Moment &b) {
               return a.warp != b.warp ? a.warp < b.warp : a.time > b.time;
             });

  size_t kept = 0;
  LaneMask seen = 0;
  for (Moment moment : merged) {
    if (kept != 0 && merged[kept - 1].warp != moment.warp)
      seen = 0;
    moment.lanes &= ~seen;
    seen |= moment.lanes;
    if (moment.lanes)
      merged[kept++] = moment;
  }
  merged.resize(kept);
  moments = std::make_shared<std::vector<Moment>>(std::move(merged));
}

} // namespace tile::sim
