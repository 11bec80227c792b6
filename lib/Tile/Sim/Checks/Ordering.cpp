//===- Ordering.cpp - The happens-before order of a warp's lanes ----------===//

#include "Checks/Ordering.h"

namespace tile::sim {

Clock Ordering::release(LaneMask lanes) {
  Clock released(now(lanes));
  ++time;
  const Clock *previous = nullptr;
  for (unsigned lane : EachLane{lanes}) {
    if (!previous || !previous->isSameObject(clock(lane)))
      released.join(clock(lane));
    previous = &clock(lane);
  }
  return released;
}

void Ordering::acquire(LaneMask lanes, const Clock &released) {
  // Lanes that shared a clock before still share one afterwards.
  Clock before, after = released;
  for (unsigned lane : EachLane{lanes}) {
    Clock &known = threads[lane].known;
    if (!known.isSameObject(before)) {
      before = after = known;
      after.join(released);
    }
    known = after;
  }
}

LaneMask Ordering::unawareOf(LaneMask lanes, Moment moment) const {
  LaneMask unaware = 0;
  const Clock *previous = nullptr;
  bool isUnknown = false;
  for (unsigned lane : EachLane{lanes}) {
    if (!previous || !previous->isSameObject(clock(lane)))
      isUnknown = clock(lane).unknownLanes(moment) != 0;
    previous = &clock(lane);
    unaware |= isUnknown ? laneBit(lane) : 0;
  }
  return unaware;
}

Clock Ordering::fenced(LaneMask lanes) const {
  Clock released;
  for (unsigned lane : EachLane{lanes})
    released.join(threads[lane].fencedForBlock);
  return released;
}

void Ordering::observe(LaneMask lanes, const Clock &released) {
  for (unsigned lane : EachLane{lanes})
    threads[lane].observed.join(released);
}

void Ordering::fenceToReleaseOnly(unsigned lane, const Clock &released) {
  threads[lane].fencedForBlock.join(released);
  threads[lane].fencedForDevice.join(released);
}

void Ordering::fenceToAcquire(LaneMask lanes) {
  for (unsigned lane : EachLane{lanes}) {
    Thread &thread = threads[lane];
    thread.known.join(thread.observed);
    thread.observed = {};
  }
}

void Ordering::fenceToRelease(LaneMask lanes, bool blockScoped) {
  for (unsigned lane : EachLane{lanes}) {
    Thread &thread = threads[lane];
    thread.fencedForBlock = Clock(now(laneBit(lane)));
    thread.fencedForBlock.join(thread.known);
    if (!blockScoped)
      thread.fencedForDevice = thread.fencedForBlock;
  }
  ++time;
}

void Ordering::readStrongly(unsigned lane, Semantics semantics,
                            const Published &from) {
  Thread &thread = threads[lane];
  Clock &into = semantics.acquires ? thread.known : thread.observed;
  if (from.block == block)
    into.join(from.toBlock);
  if (!semantics.blockScoped)
    into.join(from.toDevice);
}

void Ordering::writeStrongly(unsigned lane, Semantics semantics,
                             Published &to) {
  Clock forBlock = threads[lane].fencedForBlock;
  Clock forDevice = threads[lane].fencedForDevice;
  if (semantics.releases)
    forBlock = forDevice = release(laneBit(lane));

  if (to.block != block)
    to.toBlock = {};
  to.block = block;
  to.toBlock.join(forBlock);
  if (!semantics.blockScoped)
    to.toDevice.join(forDevice);
}

} // namespace tile::sim
