//===- Warp.cpp - 32 threads that execute together when they can ----------===//

#include "Machine/Warp.h"

#include "Machine/Block.h"

#include <numeric>

namespace tile::sim {

/// Roughly how many instructions a warp runs before the next has its turn.
constexpr unsigned turnLength = 4096;

Warp::Warp(Launch &launch, Block &block, unsigned index)
    : launch(launch), block(block), kernel(launch.kernel), index(index),
      locals(kernel.localBytes * warpSize, 0xff) {
  // A register that is read before it is written gives a NaN, not a lucky 0.
  Register unwritten;
  unwritten.fill(~uint64_t(0));
  registers.resize(kernel.slotCount, unwritten);
  for (auto [slot, value] : kernel.constants)
    registers[slot].fill(value);
}

void Warp::start() {
  live = lowBits(launch.blockSize.count() - thread(0));
  length = 0;
  pollingShared = pollingGlobal = 0;
  pcs.fill(kernel.start);
  ordering = {block.index(),
              block.index() * launch.blocks.warpsPerBlock + index};
  pendingCopies.clear();
  if (trackedCopies.agent)
    trackedCopies = {};
  bulkGroups = {};
  lastStores.fill(std::nullopt);
  for (auto [slot, read] : kernel.specialRegisters)
    for (unsigned lane : EachLane{live})
      registers[slot][lane] = read(*this, lane);
}

unsigned Warp::advance() {
  unsigned executed = 0;
  yielded = 0;
  while (executed < turnLength) {
    LaneMask active = select();
    if (!active)
      break;
    executed += runUntilJoin(active);
  }
  length += executed;
  return executed;
}

uint64_t Warp::hashState(uint64_t hash) const {
  for (const Register &values : registers)
    hash = std::accumulate(values.begin(), values.end(), hash, mixHash);
  hash = std::accumulate(locals.begin(), locals.end(), hash, mixHash);
  return std::accumulate(pcs.begin(), pcs.end(), hash, mixHash);
}

/// Chooses the next instruction and returns the lanes that are at it.
LaneMask Warp::select() {
  LaneMask runnable = live & ~(parked | stalled | yielded);
  if (!runnable)
    return 0;
  current = pcs[firstLane(runnable)];
  auto lanesAtCurrent = [&] {
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      lanes |= pcs[lane] == current ? laneBit(lane) : 0;
    return lanes & live & ~parked;
  };

  LaneMask active = lanesAtCurrent();
  if (LaneMask elsewhere = runnable & ~active) {
    for (unsigned lane : EachLane{elsewhere})
      if (kernel.code[pcs[lane]].rank < kernel.code[current].rank)
        current = pcs[lane];
    active = lanesAtCurrent();
  }
  stalled &= ~active;
  return active;
}

unsigned Warp::runUntilJoin(LaneMask active) {
  for (unsigned executed = 1;; ++executed) {
    const Instruction &instruction = kernel.code[current];
    LaneMask enabled = active;
    if (instruction.guard)
      enabled &= whereTrue(*instruction.guard);

    if (instruction.gathersWarp && !hasGathered(active, enabled)) {
      stalled |= active;
      return executed - 1;
    }

    LaneMask working = instruction.jumps ? active : enabled;
    launch.report.activeLanes += countLanes(working);
    if (launch.activity)
      launch.activity->count(*this, working);

    if (kernel.hasWgmma && enabled)
      block.warpgroups.of(*this).hazards.check(*this, enabled);

    bool last = instruction.transfers || kernel.code[current + 1].joins;
    if (last)
      moveTo(active, current + 1);
    if (enabled)
      instruction.action(*this, enabled);
    if (last)
      return executed;
    ++current;
  }
}

bool Warp::hasGathered(LaneMask active, LaneMask enabled) const {
  if (enabled && enabled != active)
    fail(Result::IllegalInstruction, active & ~enabled,
         "divergent warp instruction",
         "the guard is false there, but true elsewhere in the warp");
  return !enabled || active == live;
}

LaneMask Warp::whereTrue(Predicate predicate) const {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    lanes |= LaneMask(registers[predicate.slot][lane] & 1) << lane;
  return predicate.negated ? ~lanes : lanes;
}

void Warp::moveTo(LaneMask lanes, Pc target) {
  if (lanes == allLanes)
    return pcs.fill(target);
  for (unsigned lane : EachLane{lanes})
    pcs[lane] = target;
}

void Warp::jump(LaneMask lanes, Pc target) {
  moveTo(lanes, target);
  LaneMask polling = lanes & (pollingShared | pollingGlobal);
  if (polling && kernel.code[target].rank <= kernel.code[current].rank) {
    yielded |= polling;
    launch.polled |= (polling & pollingGlobal) != 0;
    pollingShared &= ~polling;
    pollingGlobal &= ~polling;
  }
}

void Warp::notePoll(LaneMask lanes, bool global) {
  (global ? pollingGlobal : pollingShared) |= lanes;
}

void Warp::exit(LaneMask lanes) {
  block.warpgroups.checkExit(*this, lanes);
  live &= ~lanes;
  stalled = 0;
  finishMeetings();
  block.noteExit(*this, lanes);
}

void Warp::meet(LaneMask lanes, const Register &members) {
  for (unsigned lane : EachLane{lanes}) {
    partners[lane] = members[lane];
    if (!(partners[lane] & laneBit(lane)))
      fail(Result::IllegalInstruction, laneBit(lane), "wrong member mask",
           format("0x%08x leaves out its own lane", partners[lane]));
  }
  park(lanes);
  meeting |= lanes;
  finishMeetings();
}

/// The lanes that have come to the same meeting as `lane`.
LaneMask Warp::findAlike(unsigned lane) const {
  const ptx::Statement &own = *kernel.code[position(lane)].statement;
  LaneMask alike = 0;
  for (unsigned other : EachLane{meeting}) {
    const ptx::Statement &theirs = *kernel.code[position(other)].statement;
    if (partners[other] == partners[lane] &&
        (&theirs == &own || theirs.mnemonic() == own.mnemonic()))
      alike |= laneBit(other);
  }
  return alike;
}

void Warp::finishMeetings() {
  for (LaneMask rest = meeting; rest;) {
    LaneMask group = findAlike(firstLane(rest));
    rest &= ~group;
    if (group != (partners[firstLane(group)] & live))
      continue;
    for (LaneMask unfinished = group; unfinished;) {
      Pc place = position(firstLane(unfinished));
      LaneMask there = 0;
      for (unsigned lane : EachLane{unfinished})
        there |= position(lane) == place ? laneBit(lane) : 0;
      kernel.code[place].onMeeting(*this, there, group);
      unfinished &= ~there;
    }
    meeting &= ~group;
    wake(group);
  }
}

std::string Warp::accuse(LaneMask lanes, const char *fault) const {
  return kernel.locate(current) + ": " + fault + " in " +
         launch.describeThreads(ordering.now(lanes)) + ": ";
}

void Warp::fail(Result code, LaneMask lanes, const char *fault,
                const std::string &detail) const {
  throw Error{code, accuse(lanes, fault) + detail};
}

} // namespace tile::sim
