//===- Warpgroups.cpp - The warpgroups of a block -------------------------===//

#include "Machine/Warpgroups.h"

#include "Limits.h"
#include "Machine/Launch.h"

#include <algorithm>
#include <utility>

namespace tile::sim {

constexpr const char *divergent = "divergent warpgroup instruction";

//===--- Groups of wgmma --------------------------------------------------===//

std::shared_ptr<const Completion> Warpgroup::issue(Pc pc) {
  if (!open.completion)
    open.completion = std::make_shared<Completion>();
  open.latest = pc;
  return open.completion;
}

void Warpgroup::commit() {
  committed.push_back(std::exchange(open, {}));
  hazards.commit();
}

void Warpgroup::wait(uint64_t spared) {
  for (; committed.size() > spared; committed.pop_front()) {
    hazards.finishOldestGroup();
    if (Completion *completion = committed.front().completion.get())
      for (const Warp &warp : *this)
        completion->observe(warp.ordering.now(allLanes));
  }
}

//===--- Executing together -----------------------------------------------===//

std::shared_ptr<const Completion> Warpgroup::nextGathering() {
  if (!gathering)
    gathering = std::make_shared<Completion>();
  return gathering;
}

void Warpgroups::start() {
  const Kernel &kernel = warps.front().kernel;
  pool = 0;
  groups.assign(alignUp(warps.size(), warpsPerGroup) / warpsPerGroup, {});
  for (size_t i = 0; i < groups.size(); ++i) {
    groups[i].first = &warps[i * warpsPerGroup];
    groups[i].hazards.start(kernel.hasWgmma ? kernel.slotCount : 0);
  }
}

static std::string describe(const Warp &warp) {
  return warp.launch.describeThreads(warp.ordering.now(allLanes));
}

Warpgroup *Warpgroups::gather(Warp &warp) {
  Warpgroup &group = of(warp);
  if (group.first->index + warpsPerGroup > warps.size() ||
      std::any_of(group.begin(), group.end(),
                  [](const Warp &each) { return each.live != allLanes; }))
    warp.fail(Result::IllegalInstruction, warp.live, divergent,
              format("it needs all of threads %u-%u, but some have exited or "
                     "never existed",
                     group.first->thread(0),
                     group.first->thread(warpsPerGroup * warpSize - 1)));
  if (!group.arrived.empty())
    if (const Warp &other = *group.arrived.front(); other.pc() != warp.pc())
      warp.fail(Result::IllegalInstruction, allLanes, divergent,
                "it meets " + describe(other) + " at " +
                    warp.kernel.locate(other.pc()));

  if (group.arrived.size() + 1 < warpsPerGroup) {
    warp.park(allLanes);
    group.arrived.push_back(&warp);
    return nullptr;
  }
  for (Warp *other : group.arrived)
    other->wake(allLanes);
  group.arrived.clear();
  if (std::shared_ptr<Completion> gathering = std::move(group.gathering))
    for (const Warp &each : group)
      gathering->observe(each.ordering.now(allLanes));
  return &group;
}

void Warpgroups::checkExit(const Warp &warp, LaneMask lanes) {
  const Warpgroup &group = of(warp);
  auto fail = [&](const char *fault, Pc pc, const std::string &detail) {
    warp.fail(Result::IllegalInstruction, lanes, fault,
              "they exit here\n  " + warp.kernel.locate(pc) + ": " + detail);
  };
  if (!group.arrived.empty())
    fail(divergent, group.arrived.front()->pc(),
         describe(*group.arrived.front()) + " need them for this instruction");
  if (group.open.completion)
    fail("unfinished wgmma", group.open.latest,
         "no commit_group has followed this wgmma");
  for (const Warpgroup::Group &pending : group.committed)
    if (pending.completion)
      fail("unfinished wgmma", pending.latest,
           "no wait_group has covered this wgmma");
}

//===--- The pool of registers --------------------------------------------===//

/// How many registers ptxas gives each thread of a kernel with `setmaxnreg`: as
/// many as the directives allow, but no more than an increase asks for.
static unsigned registersAtEntry(const Kernel &kernel) {
  constexpr unsigned granule = 8, quadrants = 4;
  const ptx::Function &entry = *kernel.entry;
  uint64_t most = entry.mostRegisters ? entry.mostRegisters : 256;
  if (std::optional<Dim3> block =
          entry.requiredBlock ? entry.requiredBlock : entry.largestBlock) {
    // Each quadrant of a multiprocessor holds whole warps.
    uint64_t warps = alignUp(block->count(), warpSize) / warpSize *
                     std::max(entry.residentBlocks, 1u);
    uint64_t threads =
        alignUp(std::max<uint64_t>(warps, 1), quadrants) * warpSize;
    most = std::min(most, limits::registersPerMultiprocessor / threads /
                              granule * granule);
  }

  uint64_t largest = 0;
  bool increases = false;
  for (const Instruction &instruction : kernel.code) {
    const ptx::Statement &statement = *instruction.statement;
    if (statement.opcode != "setmaxnreg")
      continue;
    largest = std::max(largest, statement.operands.front().value);
    increases |= std::count(statement.modifiers.begin(),
                            statement.modifiers.end(), "inc") != 0;
  }
  return alignUp(increases ? std::min(most, largest) : most, granule);
}

// The pool holds only what the block was launched with, so registers that the
// multiprocessor has left over serve no increase.
void Warpgroups::setRegisters(Warpgroup &group, unsigned count,
                              bool increases) {
  const Warp &warp = *group.first;
  if (!group.registers)
    group.registers = registersAtEntry(warp.kernel);
  if (increases ? count < group.registers : count > group.registers)
    warp.fail(Result::IllegalInstruction, allLanes, "wrong register count",
              format("it cannot %s from %u registers to %u",
                     increases ? "increase" : "decrease", group.registers,
                     count));

  if (increases) {
    group.wantedRegisters = count;
    for (Warp &each : group)
      each.park(allLanes);
  } else {
    pool += std::exchange(group.registers, count) - count;
  }
  for (Warpgroup &waiting : groups) {
    if (!waiting.wantedRegisters ||
        waiting.wantedRegisters - waiting.registers > pool)
      continue;
    pool -= waiting.wantedRegisters - waiting.registers;
    waiting.registers = std::exchange(waiting.wantedRegisters, 0);
    for (Warp &each : waiting)
      each.wake(allLanes);
  }
}

std::string Warpgroups::describeStarved() const {
  std::string text;
  for (const Warpgroup &group : groups)
    if (group.wantedRegisters)
      text += format("\n  %s: warpgroup %u needs %u more registers for each "
                     "thread, but the block's pool has %u",
                     group.first->kernel.locate(group.first->pc()).c_str(),
                     group.first->index / warpsPerGroup,
                     group.wantedRegisters - group.registers, pool);
  return text;
}

} // namespace tile::sim
