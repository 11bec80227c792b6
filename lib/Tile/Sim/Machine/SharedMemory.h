//===- SharedMemory.h - A block's shared memory and its state -------------===//

#ifndef TILE_SIM_MACHINE_SHAREDMEMORY_H
#define TILE_SIM_MACHINE_SHAREDMEMORY_H

#include "Link/Kernel.h"

namespace tile::sim {

class SharedMemory {
public:
  /// The state of a byte. Other values count the asynchronous copies to it
  /// that have not been waited for.
  enum State : uint16_t { Ready = 0, Unwritten = 0xfffe, Unmapped = 0xffff };

  SharedMemory(const Kernel &kernel, uint64_t dynamicBytes);

  /// Forgets what an earlier block wrote.
  void clear();

  /// Ready if all the bytes are; otherwise Unmapped, in flight or Unwritten,
  /// in that order of preference.
  State stateOf(uint64_t address, unsigned count) const;
  static bool isInFlight(State state) {
    return state != Ready && state < Unwritten;
  }

  uint64_t size() const { return bytes.size(); }
  uint8_t *data(uint64_t address) { return &bytes[address]; }
  void markWritten(uint64_t address, unsigned count);
  void beginCopy(uint64_t address, unsigned count);
  void endCopy(uint64_t address, unsigned count);

  /// For messages: "offset 128 of 'tile' (128 bytes of shared memory)".
  std::string describe(uint64_t address) const;
  static std::string describe(const Region &region, int64_t offset);

private:
  std::vector<Region> regions;
  std::vector<uint8_t> bytes;
  std::vector<uint16_t> states;
};

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_SHAREDMEMORY_H
