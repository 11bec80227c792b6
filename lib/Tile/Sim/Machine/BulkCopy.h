//===- BulkCopy.h - The copy engine ---------------------------------------===//
//
// The bytes move at once, which no correct program can tell: their accesses are
// recorded at the copy's completion (Checks/Agent.h), so that touching them
// before the wait for it is a race.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_BULKCOPY_H
#define TILE_SIM_MACHINE_BULKCOPY_H

#include "Checks/AsyncProxy.h"
#include "Machine/MemoryAccess.h"
#include "Machine/TensorMap.h"

namespace tile::sim {

/// One lane's `cp.async.bulk` or `cp.reduce.async.bulk`.
class BulkCopy {
public:
  /// Where a load goes, in the given state space.
  struct Destination {
    Space space;
    uint64_t address, barrier;
    /// A bit for each rank of the cluster that gets the bytes.
    std::optional<uint16_t> multicast;
  };

  /// Combines the elements of a reduction. Without it a store replaces them.
  struct Reduction {
    unsigned elementBytes;
    std::function<uint64_t(uint64_t old, uint64_t value)> apply;
  };

  BulkCopy(Warp &warp, unsigned lane) : warp(warp), lane(lane) {}

  // One of these two gives a load's source, or a store's destination.
  void setRange(Space space, uint64_t address, uint32_t bytes);
  const DecodedMap &setBox(uint64_t mapAddress,
                           const std::vector<int32_t> &coordinates);

  void load(const Destination &to);
  void store(uint64_t from, const std::optional<Reduction> &reduction);

  static void commitGroup(Warp &warp, LaneMask lanes);
  /// Waits for all but the `spared` latest groups: until they have read their
  /// source, or until they are complete.
  static void waitForGroups(Warp &warp, LaneMask lanes, uint64_t spared,
                            bool onlyReads);

private:
  /// The part of a row of the box that lies inside the tensor.
  struct Row {
    uint64_t address;
    /// Where it lies in the box, before the swizzle.
    uint32_t offset;
    uint32_t bytes;
  };

  void readMap(uint64_t address, unsigned rank);
  void findRows(const std::vector<int32_t> &coordinates);
  std::vector<uint8_t> gather(Moment end);
  AsyncAccess accessShared(Block &owner, Moment end) const;
  uint32_t swizzle(uint32_t base, uint32_t offset) const;
  unsigned sharedAlignment() const;
  void countSectors() const;
  [[noreturn]] void fail(const std::string &detail) const;

  Warp &warp;
  unsigned lane;

  Space otherSpace = Space::Global;
  std::vector<Row> rows;
  /// In shared memory, with the bytes that lie outside the tensor.
  uint32_t totalBytes = 0;
  std::optional<DecodedMap> map;
  bool startsBeforeTensor = false;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_BULKCOPY_H
