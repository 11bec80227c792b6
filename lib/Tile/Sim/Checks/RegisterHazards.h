//===- RegisterHazards.h - Checks the registers of wgmma --------*- C++ -*-===//
//
// From a `wgmma` until the wait that covers it, nothing may read its
// accumulator or write that or its A registers, except a further `wgmma` of the
// same shape on the same accumulator. And a `wgmma.fence` must lie between any
// other such access and the next `wgmma` that uses the register.
//
// Compilers surround inline PTX with moves that ptxas coalesces. So a move is
// no access: its destination becomes another name for its source.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_CHECKS_REGISTERHAZARDS_H
#define TILE_SIM_CHECKS_REGISTERHAZARDS_H

#include "Link/Kernel.h"

#include <array>

namespace tile::sim {

constexpr unsigned warpsPerGroup = 4;

/// Watches the registers of one warpgroup.
class RegisterHazards {
public:
  /// `slotCount` is 0 for a kernel that has no `wgmma`.
  void start(unsigned slotCount);

  /// Before `lanes` execute any instruction.
  void check(const Warp &warp, LaneMask lanes);

  /// For each warp of a `wgmma`. Equal values of `shape` may be chained.
  void issue(const Warp &warp, unsigned shape,
             const std::vector<Slot> &accumulator, const std::vector<Slot> &a);

  // These are for the whole warpgroup.
  void fence();
  void commit();
  void finishOldestGroup() { ++finished; }

private:
  /// An access, and which stretch between fences it was in. The first is 1.
  struct Touch {
    uint32_t stretch = 0;
    Pc pc = 0;
  };

  static constexpr uint8_t anyPosition = 0xff;

  struct State {
    /// By other instructions than `wgmma`.
    Touch read, write;
    /// The latest `wgmma` that used the value, and its group, counting from 1.
    Touch wgmma;
    uint32_t group = 0;
    /// If that was as its accumulator: its shape, and the register's position.
    uint16_t shape = 0;
    uint8_t position = anyPosition;
    /// The value lives on under another name, so this one may be reused.
    bool hasOtherName = false;
  };

  bool isInFlight(const State &state) const { return state.group > finished; }
  State afterMove(const Warp &warp, const Instruction &move);
  State &stateOf(const Warp &warp, Slot slot);
  void requireFenceSince(const Warp &warp, Touch touch, const char *what) const;
  [[noreturn]] static void failInFlight(const Warp &warp, LaneMask lanes,
                                        const State &state, const char *verb);

  std::array<std::vector<State>, warpsPerGroup> states;
  uint32_t stretch = 1, committed = 0, finished = 0;
  bool fencedSinceCommit = false;
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_REGISTERHAZARDS_H
