//===- Barriers.cpp - The sixteen barriers of a block ---------------------===//

#include "Machine/Barriers.h"

#include "Machine/Cluster.h"
#include "Machine/Launch.h"

#include <algorithm>

namespace tile::sim {

static std::string describe(const Barriers::Arrival &arrival) {
  const Warp &warp = *arrival.warp;
  return warp.launch.describeThreads(warp.ordering.now(arrival.lanes));
}

void Barriers::clear() {
  barriers.fill({});
  exited = {};
}

void Barriers::arrive(unsigned id, const Arrival &arrival) {
  Barrier &barrier = barriers[id];
  checkAgreement(barrier, arrival);
  checkLastUseEnded(barrier, arrival);
  arrival.warp->park(arrival.lanes);
  barrier.partial.push_back(arrival);
  admit(barrier, *arrival.warp);
  completeIfFull(barrier);
}

void Barriers::noteExit(Warp &warp, LaneMask lanes) {
  exited.join(warp.ordering.release(lanes));
  for (Barrier &barrier : barriers) {
    admit(barrier, warp);
    completeIfFull(barrier);
  }
}

void Barriers::checkAgreement(const Barrier &barrier,
                              const Arrival &arrival) const {
  const Warp &warp = *arrival.warp;
  for (const std::vector<Arrival> *list : {&barrier.partial, &barrier.whole}) {
    for (const Arrival &other : *list) {
      // With a thread count, warps in different roles may meet.
      bool mustMatch = (arrival.aligned || other.aligned) &&
                       (arrival.threads == 0 ||
                        (other.warp == &warp && list == &barrier.partial));
      bool countsDiffer = other.threads != arrival.threads;
      if (countsDiffer || (mustMatch && other.pc != arrival.pc))
        warp.fail(Result::IllegalInstruction, arrival.lanes,
                  "divergent barrier",
                  "it meets " + describe(other) +
                      (countsDiffer ? ", with another thread count," : "") +
                      " at " + warp.kernel.locate(other.pc));
    }
  }
}

/// A barrier counts warps without telling them apart. So one that arrives again
/// before the barrier has completed takes the place of another. A warp may do
/// that on purpose by waiting, as a warpgroup does that gave itself the first
/// turn.
void Barriers::checkLastUseEnded(Barrier &barrier,
                                 const Arrival &arrival) const {
  Warp &warp = *arrival.warp;
  bool mayBeEarly =
      std::any_of(barrier.whole.begin(), barrier.whole.end(),
                  [&](const Arrival &other) { return other.warp == &warp; });
  if (auto ends = barrier.unseenEnds.extract(warp.index))
    mayBeEarly |= std::all_of(
        ends.mapped().begin(), ends.mapped().end(), [&](Moment end) {
          for (unsigned lane : EachLane{warp.live})
            if (warp.ordering.clock(lane).unknownLanes(end) != end.lanes)
              return false;
          return true;
        });
  if (mayBeEarly && !arrival.waits)
    warp.block.cluster.reportUnordered(
        arrival.pc, warp.accuse(arrival.lanes, "repeated arrival") +
                        "its warp has arrived at this barrier before, and "
                        "nothing orders this after that barrier's end");
}

/// Returning early is fine. Going round a barrier to the code after it is not.
void Barriers::checkNobodySkipped(const Arrival &arrival) {
  const Kernel &kernel = arrival.warp->kernel;
  std::vector<LaneMask> skipped(warps.size());
  std::optional<Pc> harmless, guilty;
  for (Warp &warp : warps) {
    for (unsigned lane : EachLane{~warp.live}) {
      std::optional<Pc> store = warp.lastStores[lane];
      if (!store || store == harmless)
        continue;
      if (store != guilty && !kernel.leadsTo(arrival.pc, *store)) {
        harmless = store;
        continue;
      }
      guilty = store;
      skipped[warp.index] |= laneBit(lane);
    }
    warp.lastStores.fill(std::nullopt);
  }
  if (!guilty)
    return;

  const Launch &launch = arrival.warp->launch;
  uint32_t block = launch.blocks.blockOf(arrival.warp->ordering.now(0));
  throw Error{Result::IllegalInstruction,
              kernel.locate(arrival.pc) + ": divergent barrier: " +
                  launch.describeThreads(block, skipped) +
                  " skipped it and went on to " + kernel.locate(*guilty)};
}

/// Counts the warp as arrived if none of its lanes is missing.
void Barriers::admit(Barrier &barrier, Warp &warp) {
  LaneMask present = 0;
  for (const Arrival &arrival : barrier.partial)
    present |= arrival.warp == &warp ? arrival.lanes : 0;
  if (!present || present != warp.live)
    return;

  ++barrier.arrivedWarps;
  barrier.released.join(warp.ordering.release(present));
  for (auto at = barrier.partial.begin(); at != barrier.partial.end();) {
    if (at->warp != &warp) {
      ++at;
      continue;
    }
    if (!at->waits)
      warp.wake(at->lanes);
    barrier.whole.push_back(*at);
    at = barrier.partial.erase(at);
  }
}

void Barriers::completeIfFull(Barrier &barrier) {
  if (barrier.whole.empty())
    return;
  const Arrival &first = barrier.whole.front();
  unsigned needed = first.threads / warpSize;
  if (first.threads == 0)
    needed = std::count_if(warps.begin(), warps.end(),
                           [](const Warp &warp) { return warp.live != 0; });
  if (barrier.arrivedWarps < needed)
    return;

  if (first.threads == 0) {
    barrier.released.join(exited);
    if (first.aligned)
      checkNobodySkipped(first);
  }

  ++first.warp->launch.report.barriers;
  unsigned yes = 0, all = 0;
  for (const Arrival &arrival : barrier.whole) {
    yes += countLanes(arrival.votes);
    all += countLanes(arrival.lanes);
  }
  for (const Arrival &arrival : barrier.whole) {
    if (!arrival.waits)
      continue;
    Warp &warp = *arrival.warp;
    warp.ordering.acquire(arrival.lanes, barrier.released);
    warp.wake(arrival.lanes);
    if (arrival.reduce)
      for (unsigned lane : EachLane{arrival.lanes})
        warp[arrival.outcome][lane] = arrival.reduce(yes, all);
  }
  for (const Arrival &left : barrier.whole)
    if (!left.waits)
      for (const Arrival &waiter : barrier.whole)
        if (waiter.waits)
          barrier.unseenEnds[left.warp->index].push_back(
              waiter.warp->ordering.now(waiter.lanes));
  barrier.whole.clear();
  barrier.arrivedWarps = 0;
  barrier.released = {};
}

} // namespace tile::sim
