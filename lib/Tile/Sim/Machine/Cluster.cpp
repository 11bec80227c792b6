//===- Cluster.cpp - Blocks that run together -----------------------------===//

#include "Machine/Cluster.h"

#include <algorithm>
#include <utility>

namespace tile::sim {

/// A thread that polls a flag may be waiting for one that is parked at a probe
/// of a memory barrier. The probe fails after this many rounds.
constexpr unsigned mostPollingRounds = 64;
/// The stalls at which a repeated state is looked for. A loop that counts its
/// failed waits never repeats, and ends as a runaway.
constexpr unsigned firstComparedStall = 3, lastComparedStall = 32;

Cluster::Cluster(Launch &launch) : launch(launch) {
  for (unsigned rank = 0; rank < launch.clusterSize.count(); ++rank)
    blocks.emplace_back(launch, *this, rank);
}

void Cluster::start(uint32_t index) {
  position = index;
  hasRelaxedPhases = anyArrived = false;
  members.assign(blocks.size() * launch.blocks.warpsPerBlock, {});
  agent = completedBarriers = pollingRounds = stalls = 0;
  released = completed = {};

  Dim3 size = launch.clusterSize, grid = launch.gridSize;
  Dim3 outer = launch.clusterGrid().at(index);
  for (Block &block : blocks) {
    Dim3 inner = size.at(block.rank);
    uint32_t x = outer.x * size.x + inner.x, y = outer.y * size.y + inner.y,
             z = outer.z * size.z + inner.z;
    uint32_t number = x + grid.x * (y + grid.y * z);
    if (number >= launch.blocks.sealed.size())
      launch.blocks.sealed.resize(number + 1);
    block.start(number);
  }
}

//===--- Scheduling -------------------------------------------------------===//

bool Cluster::advance() {
  auto failIfUninitialized = [&] {
    for (const Block &block : blocks)
      if (block.uninitializedRead)
        throw Error(*block.uninitializedRead);
  };
  try {
    if (runBlocks())
      return true;
  } catch (const Error &) {
    // Whatever went wrong may have followed from the value that was read.
    failIfUninitialized();
    throw;
  }
  failIfUninitialized();

  bool hasPublished =
      std::any_of(blocks.begin(), blocks.end(),
                  [](const Block &block) { return block.hasPublished; });
  for (const Block &block : blocks)
    launch.blocks.sealed[block.index()] = !hasPublished;
  return false;
}

bool Cluster::runBlocks() {
  uint64_t count = 0;
  bool running = false, polling = false;
  for (Block &block : blocks) {
    if (!block.isRunning())
      continue;
    count += block.advance();
    running |= block.isRunning();
    for (const Warp &warp : block.warps)
      polling |= warp.hasYielded();
    if (block.isRunning() && block.hasSpentBudget())
      failAsRunaway();
  }
  if (!running)
    return false;

  if (count == 0)
    handleStall();
  if (polling) {
    noteProgress();
    if (++pollingRounds == mostPollingRounds)
      timeOutWaits();
  }
  return true;
}

/// No thread can run. A wait for a memory barrier may be a probe, whose thread
/// has other work if it fails. If failing leads back here, it is a deadlock.
void Cluster::handleStall() {
  bool repeats = false;
  if (++stalls == firstComparedStall)
    stalledStates.clear();
  if (stalls >= firstComparedStall && stalls <= lastComparedStall) {
    uint64_t state = 0;
    for (const Block &block : blocks)
      for (const Warp &warp : block.warps)
        state = warp.hashState(state);
    repeats = std::count(stalledStates.begin(), stalledStates.end(), state);
    stalledStates.push_back(state);
  }
  if (!repeats && timeOutWaits())
    return;
  throw Error{Result::LaunchTimeout,
              std::string("deadlock: no thread can go on, because they wait ") +
                  (repeats ? "for a phase that cannot complete"
                           : "at divergent barriers or warp instructions") +
                  describePositions("waiting")};
}

bool Cluster::timeOutWaits() {
  pollingRounds = 0;
  bool any = false;
  for (Block &block : blocks) {
    block.memoryBarriers.checkEarlyUses();
    any |= block.memoryBarriers.timeOut();
  }
  return any;
}

void Cluster::failAsRunaway() const {
  throw Error{Result::LaunchTimeout,
              format("runaway loop: the budget of %lu instructions is spent",
                     launch.options.instructionBudget) +
                  describePositions("still running")};
}

std::string Cluster::describePositions(const char *verb) const {
  std::string text;
  for (const Block &block : blocks)
    text += block.describePositions(verb);
  for (const Block &block : blocks)
    text += block.memoryBarriers.describeWaits() +
            block.warpgroups.describeStarved();
  return text;
}

void Cluster::reportUnordered(Pc pc, const std::string &message) {
  if (launch.options.races == TileSimWarn)
    launch.warn(pc, message);
  if (launch.options.races != TileSimFail)
    return;
  // A read that came too early is a symptom of this.
  for (Block &block : blocks)
    block.uninitializedRead.reset();
  throw Error{Result::LaunchFailed, message};
}

//===--- The barrier ------------------------------------------------------===//

Cluster::Member &Cluster::memberOf(const Warp &warp) {
  return members[warp.block.rank * launch.blocks.warpsPerBlock + warp.index];
}

/// Barriers are numbered from 1.
Moment Cluster::endOfBarrier(uint32_t number) {
  if (!agent)
    agent = launch.blocks.add({Agent::ClusterBarrier, blocks[0].index(), 0});
  return {agent, 1, number};
}

void Cluster::arrive(Warp &warp, LaneMask lanes, bool releases) {
  Member &member = memberOf(warp);
  if (LaneMask again = lanes & member.owesWait)
    warp.fail(Result::IllegalInstruction, again, "invalid cluster barrier",
              "a second arrival with no wait between them");
  member.arrived |= lanes;
  member.owesWait |= lanes;
  anyArrived = true;
  released.join(releases ? warp.ordering.release(lanes)
                         : warp.ordering.fenced(lanes));
  completeIfFull();
}

void Cluster::wait(Warp &warp, LaneMask lanes) {
  Member &member = memberOf(warp);
  if (LaneMask absent = lanes & ~member.owesWait)
    warp.fail(Result::LaunchTimeout, absent, "deadlock",
              "a wait for the cluster's barrier with no arrival before it");
  member.owesWait &= ~lanes;
  member.waiting |= lanes & member.arrived;
  warp.park(lanes & member.arrived);
  warp.ordering.acquire(lanes & ~member.arrived, completed);
}

void Cluster::completeIfFull() {
  if (!anyArrived)
    return;
  for (const Block &block : blocks)
    for (const Warp &warp : block.warps)
      if (warp.live & ~memberOf(warp).arrived)
        return;

  anyArrived = false;
  ++launch.report.barriers;
  completed = std::exchange(released, {});
  completed.join(Clock(endOfBarrier(++completedBarriers)));
  for (const Block &block : blocks)
    completed.join(block.barriers.knownToExited());
  for (Block &block : blocks) {
    for (Warp &warp : block.warps) {
      Member &member = memberOf(warp);
      warp.ordering.acquire(member.waiting, completed);
      warp.wake(member.waiting);
      member.arrived = member.waiting = 0;
    }
  }
}

//===--- Other blocks' shared memory --------------------------------------===//

void Cluster::visit(Warp &warp, unsigned lane, Block &owner) {
  LaneMask lanes = laneBit(lane);
  auto blame = [&](const char *fault) {
    return warp.accuse(lanes, fault) + "the shared memory of block " +
           launch.gridSize.at(owner.index()).str();
  };
  if (!owner.isRunning())
    throw Error{Result::IllegalAddress,
                blame("access to a block that has exited") +
                    owner.lastExit.note(launch, "the block's last exit")};

  const Clock &known = warp.ordering.clock(lane);
  auto hasHeardFrom = [&](const Warp &other) {
    uint32_t number = other.ordering.now(0).warp;
    return known.unknownLanes({number, allLanes, 1}) != allLanes;
  };
  if (known.unknownLanes(endOfBarrier(1)) &&
      std::none_of(owner.warps.begin(), owner.warps.end(), hasHeardFrom))
    reportUnordered(warp.pc(),
                    blame("access to a block that may not have started") +
                        ", with no cluster barrier before it");

  // Even a relaxed arrival at the cluster's barrier shows that this is over.
  uint32_t next = completedBarriers + (memberOf(warp).arrived & lanes ? 2 : 1);
  Step step = Step::now(warp, lanes);
  owner.mustOutlast({step, step.moment, endOfBarrier(next),
                     "another block may still access its shared memory"});
}

} // namespace tile::sim
