//===- Clock.h - What is known to have happened before --------------------===//
//
// A sparse vector clock. Each warp keeps its own time, which starts at 1 and
// advances whenever its lanes let others know what they have done.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_CHECKS_CLOCK_H
#define TILE_SIM_CHECKS_CLOCK_H

#include "Ptx/Type.h"

#include <memory>
#include <vector>

namespace tile::sim {

/// Some lanes of a warp, at one of its times. Warps are numbered across the
/// whole grid.
struct Moment {
  uint32_t warp;
  LaneMask lanes;
  uint32_t time;
};

/// An immutable set of moments, closed under going back in time. Copies are
/// cheap, since after a barrier all threads hold the same clock.
class Clock {
public:
  /// The higher bits of a warp's number mark the moments that are fenced.
  static constexpr uint32_t mostWarps = 1 << 30;

  Clock() = default;
  explicit Clock(Moment moment);

  bool empty() const { return !moments; }
  bool isSameObject(const Clock &other) const {
    return moments == other.moments;
  }

  /// The lanes of `moment` that this clock does not cover.
  LaneMask unknownLanes(Moment moment) const;

  /// Adds all that `other` covers.
  void join(const Clock &other);

  /// A clock that says only that all that this one covers has passed a
  /// `fence.proxy.async` for `space`, which is generic for every space.
  Clock fenced(Space space) const;
  /// The lanes of `moment` that it does not know to have passed such a fence,
  /// for shared or for global memory.
  LaneMask unfencedLanes(Moment moment, Space space) const;

private:
  /// By warp, then latest first. A lane appears at most once.
  std::shared_ptr<const std::vector<Moment>> moments;
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_CLOCK_H
