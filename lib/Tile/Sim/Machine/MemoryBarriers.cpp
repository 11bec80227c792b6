//===- MemoryBarriers.cpp - The mbarrier objects of a block ---------------===//

#include "Machine/MemoryBarriers.h"

#include "Machine/Cluster.h"
#include "Machine/MemoryAccess.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tile::sim {

constexpr unsigned barrierBytes = 8;
constexpr const char *usedBeforeInit = "memory barrier used before its init";
constexpr const char *wrongBytes = "wrong expected bytes";
constexpr const char *tooManyArrivals = "too many arrivals";
constexpr const char *lapped = "waiter may be lapped";

std::string Step::note(const Launch &launch, const std::string &what) const {
  return "\n  " + launch.kernel.locate(pc) + ": " + what + ", by " +
         launch.describeThreads(moment);
}

/// The lanes that executed an instruction together did so at one time, so it
/// is enough to know that any lane of their warp has gone past it.
static bool hasPassed(const Clock &clock, const Step &step) {
  return clock.unknownLanes({step.moment.warp, allLanes, step.moment.time}) !=
         allLanes;
}

//===--- One barrier ------------------------------------------------------===//

MemoryBarrier::MemoryBarrier(Block &block, uint32_t address, uint32_t count,
                             Step init)
    : block(block), address(address),
      agent(block.launch.blocks.add(
          {Agent::MemoryBarrier, block.index(), address})),
      init(init), expected(count), pending(count) {}

std::string MemoryBarrier::name() const {
  return "the barrier at " + block.describeShared(address);
}

void MemoryBarrier::reportUnordered(Warp &warp, LaneMask lanes,
                                    const char *fault,
                                    const std::string &detail) const {
  warp.block.cluster.reportUnordered(warp.pc(),
                                     warp.accuse(lanes, fault) + detail);
}

void MemoryBarrier::requireInitialized(Warp &warp, LaneMask lanes) const {
  if (LaneMask unaware = warp.ordering.unawareOf(lanes, initialization()))
    reportUnordered(
        warp, unaware, usedBeforeInit,
        name() + init.note(warp.launch, "no barrier orders it with this init"));
}

void MemoryBarrier::requirePreviousPhase(Warp &warp, LaneMask lanes,
                                         const char *fault,
                                         const char *operation) const {
  if (current == 0 || block.cluster.hasRelaxedPhases)
    return;
  if (LaneMask unaware = warp.ordering.unawareOf(lanes, endOf(current - 1)))
    reportUnordered(
        warp, unaware, fault,
        format("phase %u of %s completes without this %s, and no wait orders "
               "it after that phase",
               current - 1, name().c_str(), operation) +
            completer.note(warp.launch, "the phase completed here") +
            (fault == wrongBytes && lastExpectation
                 ? lastExpectation->note(warp.launch, "the latest expectation")
                 : ""));
}

void MemoryBarrier::expectBytes(Warp &warp, LaneMask lanes, uint64_t bytes,
                                bool arrives) {
  requirePreviousPhase(warp, lanes, arrives ? tooManyArrivals : wrongBytes,
                       "expectation");
  expectedBytes += bytes;
  if (expectedBytes > deliveredBytes + largestCount)
    warp.fail(Result::IllegalInstruction, lanes, wrongBytes,
              format("%s can lack at most %u bytes, not %lu", name().c_str(),
                     largestCount, expectedBytes - deliveredBytes));
  lastExpectation = Step::now(warp, lanes);
  if (pending)
    expectations.push_back(*lastExpectation);
}

void MemoryBarrier::deliverBytes(Warp &warp, LaneMask lanes, uint64_t bytes,
                                 const Clock &released) {
  requirePreviousPhase(warp, lanes, wrongBytes, "copy");
  deliveredBytes += bytes;
  delivered.join(released);
  lastDelivery = Step::now(warp, lanes);
  completeIfFull(warp, lanes);
}

void MemoryBarrier::arrive(Warp &warp, LaneMask lanes, uint64_t count,
                           const Clock &released) {
  requirePreviousPhase(warp, lanes, tooManyArrivals, "arrival");
  if (count > pending)
    warp.fail(Result::LaunchFailed, lanes, tooManyArrivals,
              format("%lu more for %s", count, name().c_str()) +
                  describeLack());
  pending -= count;
  arrived.join(released);
  lastArrival = Step::now(warp, lanes);
  if (pending)
    return;
  for (const Step &expectation : std::exchange(expectations, {}))
    if (!block.cluster.hasRelaxedPhases && !hasPassed(arrived, expectation))
      reportUnordered(
          warp, lanes, wrongBytes,
          format("phase %u of %s may complete before it expects them", current,
                 name().c_str()) +
              expectation.note(warp.launch,
                               "no arrival follows this expectation"));
  completeIfFull(warp, lanes);
}

void MemoryBarrier::completeIfFull(Warp &warp, LaneMask lanes) {
  block.cluster.noteProgress();
  if (pending || deliveredBytes < expectedBytes)
    return;
  if (deliveredBytes > expectedBytes)
    warp.fail(Result::LaunchFailed, lanes, wrongBytes,
              format("phase %u of %s expects %lu bytes, but gets %lu", current,
                     name().c_str(), expectedBytes, deliveredBytes) +
                  describeBytes());

  completed = Clock(completion());
  completed.join(arrived);
  completed.join(delivered);
  checkNobodyIsLapped(warp, lanes);
  completer = Step::now(warp, lanes);
  ++current;
  pending = expected;
  expectedBytes = deliveredBytes = 0;
  for (const auto &[wait, pc] : std::exchange(waiters, {})) {
    pass(wait, pc);
    wait.warp->wake(wait.lanes);
  }
}

void MemoryBarrier::checkNobodyIsLapped(Warp &warp, LaneMask lanes) {
  for (const auto &[witness, gathering] : std::exchange(witnesses, {}))
    if (!block.cluster.hasRelaxedPhases && !hasPassed(completed, witness) &&
        !gathering->precedes({}, completed))
      reportUnordered(
          warp, lanes, lapped,
          format("this completes phase %u of %s, after which a wait for the "
                 "phase before it would block",
                 current, name().c_str()) +
              witness.note(warp.launch, "nothing orders it after this wait"));
}

void MemoryBarrier::wait(const Wait &wait, bool forPresentPhase) {
  Warp &warp = *wait.warp;
  // A wait names only a parity. Unless its warp knows that the phase before
  // the intended one is over, it could be taken for a wait for another phase.
  int64_t before = int64_t(current) - (forPresentPhase ? 1 : 2);
  if (before >= 0 && !block.cluster.hasRelaxedPhases &&
      warp.ordering.unawareOf(allLanes, endOf(before)) == allLanes)
    reportUnordered(
        warp, wait.lanes, lapped,
        format("%s is in phase %u, but nothing orders this wait "
               "after phase %ld, so its parity is ambiguous",
               name().c_str(), current, before) +
            completer.note(warp.launch,
                           format("phase %u completed here", current - 1)));
  if (!forPresentPhase)
    return pass(wait, warp.pc());
  warp.park(wait.lanes);
  waiters.emplace_back(wait, warp.pc());
}

void MemoryBarrier::pass(const Wait &wait, Pc pc) {
  Warp &warp = *wait.warp;
  for (unsigned lane : EachLane{wait.lanes})
    warp[wait.outcome][lane] = 1;
  if (wait.acquires)
    warp.ordering.acquire(wait.lanes, completed);
  else
    warp.ordering.observe(wait.lanes, completed);

  // A warp's latest wait stands in for its earlier ones.
  Step step{warp.ordering.now(wait.lanes), pc};
  auto own = std::find_if(witnesses.begin(), witnesses.end(),
                          [&](const Witness &other) {
                            return other.step.moment.warp == step.moment.warp;
                          });
  (own == witnesses.end() ? witnesses.emplace_back() : *own) = {
      step, block.warpgroups.of(warp).nextGathering()};
}

bool MemoryBarrier::timeOut() {
  bool any = hasWaiters();
  for (const auto &[wait, pc] : std::exchange(waiters, {})) {
    for (unsigned lane : EachLane{wait.lanes})
      (*wait.warp)[wait.outcome][lane] = 0;
    wait.warp->wake(wait.lanes);
  }
  return any;
}

std::string MemoryBarrier::describeBytes() const {
  std::string text;
  if (lastExpectation)
    text += lastExpectation->note(block.launch, "the latest expectation");
  if (lastDelivery)
    text += lastDelivery->note(block.launch, "the latest copy");
  return text;
}

std::string MemoryBarrier::describeLack() const {
  std::string text = "\n  " + block.launch.kernel.locate(init.pc) +
                     format(": phase %u of %s lacks %u of %u arrivals", current,
                            name().c_str(), pending, expected);
  if (expectedBytes > deliveredBytes)
    text += format(" and %lu of %lu expected bytes",
                   expectedBytes - deliveredBytes, expectedBytes) +
            describeBytes();
  else if (lastArrival)
    text += lastArrival->note(block.launch, "the latest arrival");
  return text;
}

//===--- A block's barriers -----------------------------------------------===//

void MemoryBarriers::clear() {
  barriers.clear();
  earlyUses.clear();
}

void MemoryBarriers::initialize(Warp &warp, unsigned lane, Space space,
                                uint64_t address, uint32_t count) {
  LaneMask lanes = laneBit(lane);
  if (count == 0 || count > MemoryBarrier::largestCount)
    warp.fail(Result::IllegalInstruction, lanes, "invalid memory barrier",
              format("it can expect 1 to %u arrivals, not %u",
                     MemoryBarrier::largestCount, count));
  MemoryAccess memory(warp, space, barrierBytes);
  auto [owner, offset] = memory.findShared(lane, address, barrierBytes);
  if (owner != &warp.block)
    warp.fail(Result::IllegalAddress, lanes, "invalid memory barrier",
              "only its own block can initialise it");

  MemoryBarriers &self = owner->memoryBarriers;
  Step step = Step::now(warp, lanes);
  if (auto early = self.earlyUses.find(offset); early != self.earlyUses.end())
    throw Error{Result::LaunchFailed,
                early->second + step.note(warp.launch, "the init comes later")};

  MemoryBarrier fresh(*owner, offset, count, step);
  // The store is the barrier's own, as `fence.mbarrier_init` releases it alone.
  uint64_t signature = fresh.signature();
  memory.actFor(fresh.initialization(), warp.ordering.release(lanes));
  memory.store(lane, address, &signature);
  warp.ordering.acquire(lanes, Clock(fresh.initialization()));
  self.barriers.erase(offset);
  self.barriers.emplace(offset, std::move(fresh));
}

void MemoryBarriers::invalidate(Warp &warp, unsigned lane, Space space,
                                uint64_t address) {
  MemoryBarrier *barrier = find(warp, laneBit(lane), space, address);
  if (!barrier)
    return;
  if (barrier->hasWaiters())
    warp.fail(Result::LaunchFailed, laneBit(lane), "invalid memory barrier",
              "threads are waiting for it" + barrier->describeLack());
  MemoryAccess memory(warp, space, barrierBytes);
  uint64_t garbage = ~uint64_t(0);
  memory.store(lane, address, &garbage);
  auto [owner, offset] = memory.findShared(lane, address, barrierBytes);
  owner->memoryBarriers.barriers.erase(offset);
}

MemoryBarrier *MemoryBarriers::find(Warp &warp, LaneMask lanes, Space space,
                                    uint64_t address) {
  unsigned lane = firstLane(lanes);
  MemoryAccess memory(warp, space, barrierBytes, {/*strong=*/true});
  auto [owner, offset] = memory.findShared(lane, address, barrierBytes);
  MemoryBarriers &self = owner->memoryBarriers;
  auto found = self.barriers.find(offset);
  if (found == self.barriers.end()) {
    self.earlyUses.try_emplace(offset, warp.accuse(lanes, usedBeforeInit) +
                                           "there is no barrier at " +
                                           owner->describeShared(offset));
    warp.park(lanes);
    return nullptr;
  }

  MemoryBarrier &barrier = found->second;
  barrier.requireInitialized(warp, lanes);
  memory.touch(lane, address);
  uint64_t signature = barrier.signature();
  if (std::memcmp(owner->shared.data(offset), &signature, barrierBytes) != 0)
    warp.fail(Result::LaunchFailed, lanes, "invalid memory barrier",
              "a store has overwritten " + barrier.name());
  return &barrier;
}

Clock MemoryBarriers::initializationsKnownTo(const Warp &warp,
                                             unsigned lane) const {
  Clock known;
  for (const auto &[address, barrier] : barriers)
    if (!warp.ordering.unawareOf(laneBit(lane), barrier.initialization()))
      known.join(Clock(barrier.initialization()));
  return known;
}

void MemoryBarriers::checkEarlyUses() const {
  if (!earlyUses.empty())
    throw Error{Result::LaunchFailed, earlyUses.begin()->second};
}

bool MemoryBarriers::timeOut() {
  bool any = false;
  for (auto &[address, barrier] : barriers)
    any |= barrier.timeOut();
  return any;
}

std::string MemoryBarriers::describeWaits() const {
  std::string text;
  for (const auto &[address, barrier] : barriers)
    if (barrier.hasWaiters())
      text += barrier.describeLack();
  return text;
}

} // namespace tile::sim
