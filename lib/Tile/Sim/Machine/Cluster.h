//===- Cluster.h - Blocks that run together -------------------------------===//
//
// The blocks of a cluster take turns, share a barrier, and can reach each
// other's shared memory. A launch without clusters has clusters of one block.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_CLUSTER_H
#define TILE_SIM_MACHINE_CLUSTER_H

#include "Machine/Block.h"

#include <deque>

namespace tile::sim {

class Cluster {
public:
  explicit Cluster(Launch &launch);
  Cluster(const Cluster &) = delete;

  /// Prepares to run as the cluster at `index` in the grid of clusters.
  void start(uint32_t index);
  /// Gives each warp a turn. Returns false once all threads have exited.
  bool advance();
  [[noreturn]] void failAsRunaway() const;

  uint32_t index() const { return position; }

  /// `barrier.cluster`, at which threads that have exited count as arrived.
  void arrive(Warp &warp, LaneMask lanes, bool releases);
  void wait(Warp &warp, LaneMask lanes);
  void completeIfFull();

  /// Checks that `lane` may touch the shared memory of `owner`, another block:
  /// that one must have started, and may not exit before this is over.
  void visit(Warp &warp, unsigned lane, Block &owner);

  /// Reports operations that nothing orders, as the options say for races.
  void reportUnordered(Pc pc, const std::string &message);
  /// A memory barrier has changed, so waits that failed may yet succeed.
  void noteProgress() { stalls = 0; }

  /// By rank.
  std::deque<Block> blocks;
  /// A relaxed arrival or wait orders the phases of memory barriers in a way
  /// that happens-before does not record, so their order is then not checked.
  bool hasRelaxedPhases = false;

private:
  /// One warp's part in the cluster's barrier.
  struct Member {
    /// At the barrier that has yet to complete.
    LaneMask arrived = 0;
    /// Has arrived and not yet executed its wait, or is parked in it.
    LaneMask owesWait = 0, waiting = 0;
  };

  bool runBlocks();
  void handleStall();
  bool timeOutWaits();
  std::string describePositions(const char *verb) const;
  Member &memberOf(const Warp &warp);
  Moment endOfBarrier(uint32_t number);

  Launch &launch;
  uint32_t position = 0;

  std::vector<Member> members;
  uint32_t agent = 0, completedBarriers = 0;
  bool anyArrived = false;
  Clock released, completed;

  /// Rounds in which a thread polled a flag, since waits last timed out.
  unsigned pollingRounds = 0;
  /// How often in a row only a time-out let a thread go on, and the states of
  /// the threads at some of those times.
  uint64_t stalls = 0;
  std::vector<uint64_t> stalledStates;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_CLUSTER_H
