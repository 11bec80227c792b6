//===- MemoryAccess.h - The checked way to memory -------------------------===//
//
// Every instruction that touches memory does so through a MemoryAccess, which
// translates addresses, runs the checks and counts the traffic.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_MEMORYACCESS_H
#define TILE_SIM_MACHINE_MEMORYACCESS_H

#include "Checks/Counters.h"
#include "Checks/RaceDetector.h"
#include "Machine/GlobalMemory.h"
#include "Machine/Warp.h"

namespace tile::sim {

/// Lives for one execution of one instruction, in which each lane accesses
/// `bytes` bytes at most once.
class MemoryAccess {
public:
  static constexpr unsigned widest = 32;

  MemoryAccess(Warp &warp, Space space, unsigned bytes,
               Semantics semantics = {})
      : warp(warp), space(space), bytes(bytes), semantics(semantics) {}
  MemoryAccess(const MemoryAccess &) = delete;
  ~MemoryAccess();

  void load(unsigned lane, uint64_t address, void *to) {
    loadPrefix(lane, address, to, bytes);
  }
  /// Needs the alignment of a whole access, but touches only `count` bytes.
  void loadPrefix(unsigned lane, uint64_t address, void *to, unsigned count);
  /// The same, for the bytes whose bits are set in `mask`, which is not 0.
  void loadMasked(unsigned lane, uint64_t address, void *to, uint32_t mask);
  void store(unsigned lane, uint64_t address, const void *from);
  /// Replaces a value atomically and returns the old one. A compare-and-swap
  /// gives the value that it `expects`.
  uint64_t update(unsigned lane, uint64_t address,
                  const std::function<uint64_t(uint64_t)> &replace,
                  std::optional<uint64_t> expects);
  /// Replaces each 32-bit word of global memory, given its number.
  void updateWords(unsigned lane, uint64_t address,
                   const std::function<uint32_t(unsigned, uint32_t)> &replace);

  /// For a load that may only be the first guess of a compare-and-swap.
  void allowUnwritten() { needsWritten = false; }

  /// For accesses that a GPU would not make.
  void leaveUncounted() { sharedFootprint.lanes = globalFootprint.lanes = 0; }

  /// Stores to shared memory that nobody may touch until `finishCopy`.
  void beginCopy(unsigned lane, uint64_t address, const void *from);
  static void finishCopy(Warp &warp, const Warp::PendingCopy &copy, Moment end);
  /// Hands the pending copies of `lanes` to an agent. Returns their ends.
  static Clock trackCopies(Warp &warp, LaneMask lanes);

  //===--- For memory barriers and bulk copies ----------------------------===//
  // These count no traffic. Their ranges have any length, and are aligned like
  // a whole access.

  struct SharedPlace {
    Block *owner;
    uint32_t offset;
  };

  /// Checks only that the bytes exist, in the shared memory of some block.
  SharedPlace findShared(unsigned lane, uint64_t address, unsigned count,
                         bool writes = false);
  /// Checks a read for races, and reads nothing.
  void touch(unsigned lane, uint64_t address);

  /// Records the accesses that follow at a moment of an agent, not of the lane.
  /// They happen after all that `issued` covers.
  void actFor(Moment end, const Clock &issued) { agent = {end, issued}; }
  /// Each checks an agent's access to global memory.
  const uint8_t *readRange(unsigned lane, uint64_t address, unsigned count);
  void writeRange(unsigned lane, uint64_t address, const uint8_t *from,
                  unsigned count);
  /// What `writeRange` is about to replace.
  const uint8_t *peekRange(unsigned lane, uint64_t address, unsigned count) {
    return locateRange(lane, address, count, /*writes=*/true).host;
  }

private:
  /// Some bytes that exist, as one lane is about to access them.
  struct Place {
    unsigned lane;
    bool writes;
    Space space;
    uint64_t address;
    unsigned count;
    uint8_t *host = nullptr;
    /// Null where no other thread can write, or races are ignored.
    RaceDetector *races = nullptr;
    /// The shared tile that the address came from, if that is known.
    const Region *tile = nullptr;
    /// Whose shared memory it is.
    Block *owner = nullptr;
  };

  Place locate(unsigned lane, uint64_t address, unsigned count, bool writes);
  Place locateRange(unsigned lane, uint64_t address, unsigned count,
                    bool writes);
  void findOwner(Place &place);
  void checkRange(const Place &place, const uint8_t *written);
  int64_t offsetInTile(const Place &place) const;
  bool staysInTile(const Place &place) const;
  uint8_t *translate(const Place &place);
  std::string describe(const Place &place) const;
  [[noreturn]] void fail(Result code, const Place &place, const char *fault,
                         const std::string &detail = "") const;

  void checkSharedState(const Place &place, bool reads);
  [[noreturn]] void failInFlight(const Place &place) const;
  void checkRead(const Place &place);
  void write(const Place &place, const void *from);
  void checkAsyncProxy(const Place &place);
  void reportRace(const Place &place, const RaceDetector::Event &other);
  RaceDetector::Access event(const Place &place) const;
  void observe(const Place &place);
  void publish(const Place &place, bool replaces);

  Warp &warp;
  Space space;
  unsigned bytes;
  Semantics semantics;
  bool needsWritten = true;
  std::optional<std::pair<Moment, Clock>> agent;
  Footprint sharedFootprint, globalFootprint;
  const GlobalMemory::Range *lastRange = nullptr;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_MEMORYACCESS_H
