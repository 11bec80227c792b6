//===- MemoryBarriers.h - The mbarrier objects of a block -----------------===//
//
// A phase completes when it lacks neither arrivals nor bytes. The simulator
// runs one schedule, so it also requires that no other schedule could put an
// operation in another phase:
//
// - an arrival, an expectation or a copy happens after the completion of the
//   phase before its own, and so does a wait;
// - an expectation happens before an arrival of its phase;
// - a wait that has seen a phase happens before the next one completes.
//
// A wait that would fail parks its lanes, as `try_wait` may on a GPU. It fails
// only when the cluster has nothing better to do, and calls `timeOut`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_MEMORYBARRIERS_H
#define TILE_SIM_MACHINE_MEMORYBARRIERS_H

#include "Checks/AsyncProxy.h"
#include "Machine/Warp.h"

namespace tile::sim {

/// Some lanes' execution of an instruction.
struct Step {
  Moment moment{};
  Pc pc = 0;

  static Step now(const Warp &warp, LaneMask lanes) {
    return {warp.ordering.now(lanes), warp.pc()};
  }
  /// A further line for a message: "\n  add.py:3 (...): what, by thread 0 ...".
  std::string note(const Launch &launch, const std::string &what) const;
};

class MemoryBarrier {
public:
  /// The most arrivals, and the most bytes, that a phase can lack.
  static constexpr uint32_t largestCount = (1 << 20) - 1;

  struct Wait {
    Warp *warp;
    LaneMask lanes;
    Slot outcome;
    bool acquires;
  };

  MemoryBarrier(Block &block, uint32_t address, uint32_t count, Step init);

  uint32_t phase() const { return current; }
  uint32_t pendingArrivals() const { return pending; }
  Moment initialization() const { return {agent, 1, Agent::timeOfInit}; }
  /// When the present phase completes.
  Moment completion() const { return endOf(current); }
  /// What its eight bytes of shared memory hold. A GPU's are opaque too.
  uint64_t signature() const { return uint64_t(0x7ff7ba22) << 32 | agent; }

  void requireInitialized(Warp &warp, LaneMask lanes) const;

  /// `arrives` if it is the first half of `arrive.expect_tx`.
  void expectBytes(Warp &warp, LaneMask lanes, uint64_t bytes, bool arrives);
  /// For a copy, or `complete_tx`. The phase passes `released` on.
  void deliverBytes(Warp &warp, LaneMask lanes, uint64_t bytes,
                    const Clock &released);
  void arrive(Warp &warp, LaneMask lanes, uint64_t count,
              const Clock &released);
  /// Makes the present phase, or all later ones, need more arrivals.
  void addPending(uint32_t count) { pending += count; }
  void addExpected(int64_t count) { expected += count; }

  /// Waits for the present phase or the one before it, which for a fresh
  /// barrier is phase -1.
  void wait(const Wait &wait, bool forPresentPhase);
  /// Makes the parked waits fail. Returns whether there were any.
  bool timeOut();
  bool hasWaiters() const { return !waiters.empty(); }
  /// Lines for a message, on what the present phase still lacks.
  std::string describeLack() const;
  std::string name() const;

private:
  /// A wait that has succeeded. In CUTLASS one thread arrives for its whole
  /// warpgroup, which is sound once they have executed a `wgmma` together.
  struct Witness {
    Step step;
    std::shared_ptr<const Completion> gathering;
  };

  Moment endOf(uint32_t phase) const {
    return {agent, 1, Agent::timeOfPhase0 + phase};
  }
  void requirePreviousPhase(Warp &warp, LaneMask lanes, const char *fault,
                            const char *operation) const;
  void completeIfFull(Warp &warp, LaneMask lanes);
  void checkNobodyIsLapped(Warp &warp, LaneMask lanes);
  void pass(const Wait &wait, Pc pc);
  std::string describeBytes() const;
  void reportUnordered(Warp &warp, LaneMask lanes, const char *fault,
                       const std::string &detail) const;

  Block &block;
  uint32_t address, agent;
  Step init;
  uint32_t current = 0, expected, pending;
  uint64_t expectedBytes = 0, deliveredBytes = 0;

  /// What arrivals and copies have released, and what the latest complete
  /// phase passes on.
  Clock arrived, delivered, completed;
  /// The expectations of the present phase, and the waits that have seen the
  /// one before it.
  std::vector<Step> expectations;
  std::vector<Witness> witnesses;
  /// For messages: the latest of each, in any phase.
  std::optional<Step> lastArrival, lastExpectation, lastDelivery;
  Step completer;
  std::vector<std::pair<Wait, Pc>> waiters;
};

class MemoryBarriers {
public:
  void clear();

  static void initialize(Warp &warp, unsigned lane, Space space,
                         uint64_t address, uint32_t count);
  static void invalidate(Warp &warp, unsigned lane, Space space,
                         uint64_t address);

  /// The barrier at an address, which may be another block's. If there is none
  /// the launch will fail, but first `lanes` are parked and null is returned,
  /// so that the message can name an `mbarrier.init` that comes late.
  static MemoryBarrier *find(Warp &warp, LaneMask lanes, Space space,
                             uint64_t address);

  /// The initialisations that `lane` knows of, for `fence.mbarrier_init`.
  Clock initializationsKnownTo(const Warp &warp, unsigned lane) const;

  /// Fails if a thread has used a barrier that does not exist.
  void checkEarlyUses() const;
  bool timeOut();
  /// Lines for a message, on each barrier that threads are waiting for.
  std::string describeWaits() const;

private:
  std::map<uint32_t, MemoryBarrier> barriers;
  /// By address, the beginning of a message.
  std::map<uint32_t, std::string> earlyUses;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_MEMORYBARRIERS_H
