//===- Ordering.h - The happens-before order of one warp's lanes ----------===//
//
// Barriers order the threads that meet at them. A release (or a fence and then
// a strong write) orders what came before it with what follows an acquire (or
// a strong read and then a fence) that sees it. Nothing else gives order: not
// shuffles, and not running in the same warp.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_CHECKS_ORDERING_H
#define TILE_SIM_CHECKS_ORDERING_H

#include "Checks/Clock.h"

#include <array>

namespace tile::sim {

/// How an access takes part in the PTX memory model.
struct Semantics {
  /// Atomic, volatile, relaxed or stronger.
  bool strong = false;
  bool acquires = false;
  bool releases = false;
  /// `.cta`: strong only towards threads of the same block.
  bool blockScoped = false;
};

/// What the strong writes to one address pass on to its readers.
struct Published {
  Clock toDevice;
  Clock toBlock;
  uint32_t block = 0;
};

class Ordering {
public:
  Ordering() = default;
  Ordering(uint32_t block, uint32_t warp) : block(block), warp(warp) {}

  Moment now(LaneMask lanes) const { return {warp, lanes, time}; }
  const Clock &clock(unsigned lane) const { return threads[lane].known; }

  /// Returns all that `lanes` have done or know of, for others to acquire.
  Clock release(LaneMask lanes);
  void acquire(LaneMask lanes, const Clock &released);

  /// Those of `lanes` that do not know of `moment`, which is not their own.
  LaneMask unawareOf(LaneMask lanes, Moment moment) const;

  /// What a relaxed operation passes on, and takes in until the next fence.
  Clock fenced(LaneMask lanes) const;
  void observe(LaneMask lanes, const Clock &released);
  /// A fence that releases nothing but `released`.
  void fenceToReleaseOnly(unsigned lane, const Clock &released);

  /// A fence acquires, releases, or does one and then the other.
  void fenceToAcquire(LaneMask lanes);
  void fenceToRelease(LaneMask lanes, bool blockScoped);
  /// Orders nothing, but marks all that `lanes` have done or know of as fenced.
  void fenceAsyncProxy(LaneMask lanes, Space space) {
    acquire(lanes, release(lanes).fenced(space));
  }
  void readStrongly(unsigned lane, Semantics semantics, const Published &from);
  void writeStrongly(unsigned lane, Semantics semantics, Published &to);

  /// Whether a strong write by `lane` would have anything to publish.
  bool wouldPublish(unsigned lane, Semantics semantics) const {
    return semantics.releases || !threads[lane].fencedForBlock.empty();
  }

private:
  struct Thread {
    Clock known;
    /// What its latest fences released.
    Clock fencedForBlock, fencedForDevice;
    /// What its strong reads saw, which its next fence acquires.
    Clock observed;
  };

  uint32_t block = 0, warp = 0, time = 1;
  std::array<Thread, warpSize> threads;
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_ORDERING_H
