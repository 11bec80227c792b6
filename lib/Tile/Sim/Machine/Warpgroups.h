//===- Warpgroups.h - The warpgroups of a block -----------------*- C++ -*-===//
//
// Four consecutive warps execute `wgmma` and `setmaxnreg` together. Each waits
// for the others, and the last to come acts for all. That gives no order to
// their memory accesses.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_WARPGROUPS_H
#define TILE_SIM_MACHINE_WARPGROUPS_H

#include "Checks/AsyncProxy.h"
#include "Checks/RegisterHazards.h"
#include "Machine/Warp.h"

#include <deque>

namespace tile::sim {

class Warpgroup {
public:
  Warp *begin() const { return first; }
  Warp *end() const { return first + warpsPerGroup; }

  /// Adds the `wgmma` at `pc` to the open group, and returns that group's end.
  std::shared_ptr<const Completion> issue(Pc pc);
  void commit();
  /// Finishes the committed groups, but for the `spared` latest.
  void wait(uint64_t spared);

  /// When its warps next execute an instruction together. Whoever follows that
  /// in one warp knows that all four have got there.
  std::shared_ptr<const Completion> nextGathering();

  RegisterHazards hazards;

private:
  friend class Warpgroups;

  struct Group {
    /// Null for an empty group.
    std::shared_ptr<Completion> completion;
    Pc latest = 0;
  };

  Warp *first = nullptr;
  /// The warps that are waiting for the rest.
  std::vector<Warp *> arrived;
  std::shared_ptr<Completion> gathering;
  Group open;
  std::deque<Group> committed;
  /// For each thread: what it has, and what it is waiting for if that is more.
  unsigned registers = 0, wantedRegisters = 0;
};

class Warpgroups {
public:
  explicit Warpgroups(std::vector<Warp> &warps) : warps(warps) {}

  void start();
  Warpgroup &of(const Warp &warp) { return groups[warp.index / warpsPerGroup]; }

  /// Parks a warp at its present instruction and returns null, unless it is the
  /// last of its warpgroup to come.
  Warpgroup *gather(Warp &warp);
  /// Before `lanes` exit.
  void checkExit(const Warp &warp, LaneMask lanes);

  /// `setmaxnreg`. The warpgroup waits until the block's pool can serve it.
  void setRegisters(Warpgroup &group, unsigned count, bool increases);
  /// For the message of a deadlock: a line for each that is still waiting.
  std::string describeStarved() const;

private:
  std::vector<Warp> &warps;
  std::vector<Warpgroup> groups;
  /// What the warpgroups have given back, for each thread of one warpgroup.
  unsigned pool = 0;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_WARPGROUPS_H
