//===- RegisterHazards.cpp - Checks the registers of wgmma ----------------===//

#include "Checks/RegisterHazards.h"

#include "Machine/Warp.h"

namespace tile::sim {

void RegisterHazards::start(unsigned slotCount) {
  for (std::vector<State> &ofWarp : states)
    ofWarp.assign(slotCount, {});
  stretch = 1;
  committed = finished = 0;
  fencedSinceCommit = false;
}

void RegisterHazards::fence() {
  ++stretch;
  fencedSinceCommit = true;
}

void RegisterHazards::commit() {
  ++committed;
  fencedSinceCommit = false;
}

RegisterHazards::State &RegisterHazards::stateOf(const Warp &warp, Slot slot) {
  return states[warp.index % warpsPerGroup][slot];
}

void RegisterHazards::check(const Warp &warp, LaneMask lanes) {
  const Instruction &instruction = warp.kernel.code[warp.pc()];
  Touch now{stretch, warp.pc()};
  State result;
  if (instruction.statement->opcode == "mov") {
    result = afterMove(warp, instruction);
  } else {
    result.write = now;
    for (Slot slot : instruction.reads) {
      State &state = stateOf(warp, slot);
      if (isInFlight(state) && state.shape)
        failInFlight(warp, lanes, state, "reads");
      state.read = now;
    }
  }

  for (Slot slot : instruction.writes) {
    State &state = stateOf(warp, slot);
    if (isInFlight(state) && !state.hasOtherName && !isInFlight(result))
      failInFlight(warp, lanes, state, "writes");
    state = result;
  }
}

/// The state of a move's destinations.
RegisterHazards::State RegisterHazards::afterMove(const Warp &warp,
                                                  const Instruction &move) {
  State result;
  // Compilers set a register to a constant just before its use, which may be
  // after the fence, whatever the source says. That is left to ptxas.
  if (move.reads.empty() && !fencedSinceCommit)
    result.write = {stretch, warp.pc()};
  for (Slot slot : move.reads) {
    State &source = stateOf(warp, slot);
    Touch write = source.write.stretch > result.write.stretch ? source.write
                                                              : result.write;
    // Only an accumulator has to be coalesced: the rest can be copied.
    if (source.shape) {
      source.hasOtherName = true;
      if (source.group >= result.group)
        result = source;
    }
    result.write = write;
  }
  if (move.reads.size() != 1 || move.writes.size() != 1)
    result.position = anyPosition;
  return result;
}

void RegisterHazards::issue(const Warp &warp, unsigned shape,
                            const std::vector<Slot> &accumulator,
                            const std::vector<Slot> &a) {
  if (stretch == 1)
    warp.fail(Result::IllegalInstruction, allLanes, "missing wgmma.fence",
              "the warpgroup's first wgmma needs one before it");
  State used;
  used.wgmma = {stretch, warp.pc()};
  used.group = committed + 1;

  for (Slot slot : a) {
    State &state = stateOf(warp, slot);
    if (state.shape) {
      if (isInFlight(state))
        failInFlight(warp, allLanes, state, "reads");
      requireFenceSince(warp, state.wgmma, "an A register");
    }
    requireFenceSince(warp, state.write, "an A register");
    state = used;
  }

  used.shape = shape;
  used.position = 0;
  for (Slot slot : accumulator) {
    State &state = stateOf(warp, slot);
    if (state.shape != shape ||
        (state.position != used.position && state.position != anyPosition)) {
      if (isInFlight(state))
        failInFlight(warp, allLanes, state,
                     "has another shape or accumulator, and writes");
      requireFenceSince(warp, state.wgmma, "its accumulator");
    }
    requireFenceSince(warp, state.write, "its accumulator");
    requireFenceSince(warp, state.read, "its accumulator");
    state = used;
    ++used.position;
  }
}

void RegisterHazards::requireFenceSince(const Warp &warp, Touch touch,
                                        const char *what) const {
  if (touch.stretch == stretch)
    warp.fail(Result::IllegalInstruction, allLanes, "missing wgmma.fence",
              format("%s was accessed after the latest fence\n  %s: the access",
                     what, warp.kernel.locate(touch.pc).c_str()));
}

void RegisterHazards::failInFlight(const Warp &warp, LaneMask lanes,
                                   const State &state, const char *verb) {
  warp.fail(Result::IllegalInstruction, lanes, "register used while in flight",
            format("it %s %s\n  %s: no wait_group has covered this wgmma", verb,
                   state.shape ? "the accumulator of a wgmma"
                               : "an A register of a wgmma",
                   warp.kernel.locate(state.wgmma.pc).c_str()));
}

} // namespace tile::sim
