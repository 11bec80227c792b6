//===- SharedMemory.cpp - A block's shared memory and its state -----------===//

#include "Machine/SharedMemory.h"

#include <algorithm>

namespace tile::sim {

SharedMemory::SharedMemory(const Kernel &kernel, uint64_t dynamicBytes)
    : regions(kernel.sharedVariables) {
  regions.push_back({"", kernel.dynamicSharedOffset, dynamicBytes});
  bytes.resize(kernel.dynamicSharedOffset + dynamicBytes);
  states.resize(bytes.size(), Unmapped);
}

void SharedMemory::clear() {
  for (const Region &region : regions) {
    // All ones is a NaN in every float format.
    std::fill_n(bytes.begin() + region.offset, region.bytes, 0xff);
    std::fill_n(states.begin() + region.offset, region.bytes, Unwritten);
  }
}

SharedMemory::State SharedMemory::stateOf(uint64_t address,
                                          unsigned count) const {
  if (address >= states.size() || count > states.size() - address)
    return Unmapped;
  const uint16_t *first = &states[address], *last = first + count;
  if (std::all_of(first, last, [](uint16_t state) { return state == Ready; }))
    return Ready;
  if (std::find(first, last, Unmapped) != last)
    return Unmapped;
  const uint16_t *inFlight = std::find_if(
      first, last, [](uint16_t state) { return isInFlight(State(state)); });
  return inFlight == last ? Unwritten : State(*inFlight);
}

void SharedMemory::markWritten(uint64_t address, unsigned count) {
  std::fill_n(&states[address], count, Ready);
}

void SharedMemory::beginCopy(uint64_t address, unsigned count) {
  for (uint64_t at = address; at < address + count; ++at)
    states[at] =
        states[at] == Unwritten ? 1 : std::min(states[at] + 1, Unwritten - 1);
}

void SharedMemory::endCopy(uint64_t address, unsigned count) {
  for (uint64_t at = address; at < address + count; ++at)
    states[at] -= states[at] != Ready;
}

std::string SharedMemory::describe(uint64_t address) const {
  auto distance = [&](const Region &region) {
    uint64_t end = region.offset + region.bytes;
    return address < region.offset ? region.offset - address
                                   : address - std::min(address, end);
  };
  const Region &region = *std::min_element(
      regions.begin(), regions.end(), [&](const Region &a, const Region &b) {
        return std::pair(a.bytes == 0, distance(a)) <
               std::pair(b.bytes == 0, distance(b));
      });
  return describe(region, int64_t(address - region.offset));
}

std::string SharedMemory::describe(const Region &region, int64_t offset) {
  if (region.name.empty())
    return format("offset %ld of dynamic shared memory (%lu bytes)", offset,
                  region.bytes);
  return format("offset %ld of %s (%lu bytes of shared memory)", offset,
                quote(region.name).c_str(), region.bytes);
}

} // namespace tile::sim
