//===- Warp.h - 32 threads that execute together when they can ------------===//
//
// Every lane has its own program counter. The warp runs the lanes that share
// the lowest rank, so lanes that diverge meet again where their paths join.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_WARP_H
#define TILE_SIM_MACHINE_WARP_H

#include "Checks/Ordering.h"
#include "Link/Kernel.h"

namespace tile::sim {

class Block;
class Launch;

class Warp {
public:
  using Register = std::array<uint64_t, warpSize>;

  /// A `cp.async` that its thread has not waited for.
  struct PendingCopy {
    unsigned lane;
    Pc pc;
    uint32_t address, bytes;
    /// How many groups the thread had committed before.
    uint64_t group;
  };

  /// The `cp.async` that were handed to memory barriers. Each has a time of
  /// their agent, and each lane knows the last time of each of its groups.
  struct TrackedCopies {
    uint32_t agent = 0, time = 0;
    std::array<std::map<uint64_t, uint32_t>, warpSize> groupEnds;
  };

  /// The lanes that have issued bulk stores, those stores' two agents, and how
  /// many groups each lane has committed.
  struct BulkGroups {
    LaneMask issuers = 0;
    uint32_t reads = 0, writes = 0;
    std::array<uint32_t, warpSize> committed{};
  };

  Warp(Launch &launch, Block &block, unsigned index);

  /// Prepares to run as part of the block's present index.
  void start();
  /// Runs for a while. Returns how many instructions that was: 0 if every lane
  /// has exited or is waiting.
  unsigned advance();
  /// Whether lanes gave way in its latest turn, because they were polling.
  bool hasYielded() const { return yielded != 0; }
  /// Folds all that its threads hold into `hash`.
  uint64_t hashState(uint64_t hash) const;

  //===--- For instructions -----------------------------------------------===//

  /// Only as many low bits of a register are meaningful as its type has.
  Register &operator[](Slot slot) { return registers[slot]; }
  LaneMask whereTrue(Predicate predicate) const;
  uint64_t evaluate(const Address &address, unsigned lane) const {
    return (registers[address.base][lane] + address.offset) & address.mask;
  }
  uint8_t *localMemory(unsigned lane) {
    return locals.data() + lane * kernel.localBytes;
  }
  /// A lane's position in its block.
  unsigned thread(unsigned lane) const { return index * warpSize + lane; }

  /// The instruction being executed.
  Pc pc() const { return current; }
  void jump(LaneMask lanes, Pc target);
  void exit(LaneMask lanes);
  void park(LaneMask lanes) { parked |= lanes; }
  void wake(LaneMask lanes) { parked &= ~lanes; }
  /// Parks `lanes` until their `members` have come, with the same mask, to any
  /// instruction with the same mnemonic. NVRTC relies on that to copy shuffles.
  void meet(LaneMask lanes, const Register &members);
  /// Notes that `lanes` may be waiting in a loop for another thread's write,
  /// and so should give way when they next jump back.
  void notePoll(LaneMask lanes, bool global);

  /// Begins a message about the present instruction: where, what and who.
  std::string accuse(LaneMask lanes, const char *fault) const;
  [[noreturn]] void fail(Result code, LaneMask lanes, const char *fault,
                         const std::string &detail) const;

  /// The instruction that a lane is waiting at, or will execute next.
  Pc position(unsigned lane) const {
    return pcs[lane] - ((parked & laneBit(lane)) != 0);
  }

  Launch &launch;
  Block &block;
  const Kernel &kernel;
  const unsigned index;

  /// The lanes that exist and have not exited.
  LaneMask live = 0;
  /// How many instructions it has run for the present block.
  uint64_t length = 0;
  /// The value that each lane brought to its meeting.
  Register offers{};
  Ordering ordering;
  std::vector<PendingCopy> pendingCopies;
  std::array<uint64_t, warpSize> committedGroups{};
  TrackedCopies trackedCopies;
  BulkGroups bulkGroups;
  /// Each lane's latest store since it last passed a barrier.
  std::array<std::optional<Pc>, warpSize> lastStores;

private:
  LaneMask select();
  void moveTo(LaneMask lanes, Pc target);
  unsigned runUntilJoin(LaneMask active);
  bool hasGathered(LaneMask active, LaneMask enabled) const;
  LaneMask findAlike(unsigned lane) const;
  void finishMeetings();

  std::vector<Register> registers;
  std::vector<uint8_t> locals;
  std::array<Pc, warpSize> pcs{};
  Pc current = 0;

  /// Past a barrier that has not yet completed.
  LaneMask parked = 0;
  /// Before an instruction that gathers lanes which have not all come.
  LaneMask stalled = 0;
  LaneMask pollingShared = 0, pollingGlobal = 0;
  /// Has given way for the rest of this turn.
  LaneMask yielded = 0;
  /// Parked at a meeting, and for whom.
  LaneMask meeting = 0;
  std::array<LaneMask, warpSize> partners{};
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_WARP_H
