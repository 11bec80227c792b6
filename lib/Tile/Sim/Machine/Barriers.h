//===- Barriers.h - The sixteen barriers of a block -----------------------===//
//
// A warp arrives at a barrier when all its live lanes have. Threads that have
// exited count as arrived at any barrier that waits for the whole block.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_BARRIERS_H
#define TILE_SIM_MACHINE_BARRIERS_H

#include "Limits.h"
#include "Machine/Warp.h"

#include <map>

namespace tile::sim {

class Barriers {
public:
  /// Lanes that execute one barrier instruction together.
  struct Arrival {
    Warp *warp;
    LaneMask lanes;
    Pc pc;
    /// How many threads the barrier is for; 0 for the whole block.
    unsigned threads = 0;
    /// Every thread must use this very instruction.
    bool aligned = true;
    /// False for `bar.arrive`, which waits only for the rest of its warp.
    bool waits = true;
    /// For `bar.red`: who votes yes, and where the outcome goes.
    LaneMask votes = 0;
    uint64_t (*reduce)(unsigned yes, unsigned all) = nullptr;
    Slot outcome = 0;
  };

  explicit Barriers(std::vector<Warp> &warps) : warps(warps) {}

  void clear();
  void arrive(unsigned id, const Arrival &arrival);
  void noteExit(Warp &warp, LaneMask lanes);
  const Clock &knownToExited() const { return exited; }

private:
  struct Barrier {
    /// From warps that have lanes still to come, and from the others.
    std::vector<Arrival> partial, whole;
    unsigned arrivedWarps = 0;
    Clock released;
    /// By warp: if it last arrived without waiting, the moments at which the
    /// threads that did wait went on.
    std::map<unsigned, std::vector<Moment>> unseenEnds;
  };

  void checkAgreement(const Barrier &barrier, const Arrival &arrival) const;
  void checkLastUseEnded(Barrier &barrier, const Arrival &arrival) const;
  void checkNobodySkipped(const Arrival &arrival);
  void admit(Barrier &barrier, Warp &warp);
  void completeIfFull(Barrier &barrier);

  std::vector<Warp> &warps;
  std::array<Barrier, limits::barriers> barriers;
  /// What the threads that have exited did.
  Clock exited;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_BARRIERS_H
