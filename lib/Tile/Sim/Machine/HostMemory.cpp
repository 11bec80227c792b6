//===- HostMemory.cpp - The process's own memory, as a kernel sees it -----===//

#include "Machine/HostMemory.h"

#include <fstream>
#include <sstream>
#include <vector>

namespace tile::sim {

static thread_local bool isHostLent = false;
/// Read at the first use in each loan.
static thread_local std::vector<GlobalMemory::Range> mappings;

void lendHostMemory(bool isLent) {
  isHostLent = isLent;
  mappings.clear();
}

static void readMappings() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    uint64_t begin = 0, end = 0;
    char dash = 0;
    std::string rights;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> rights;
    if (rights.size() < 2 || rights[0] != 'r')
      continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto *host = reinterpret_cast<uint8_t *>(begin);
    mappings.push_back(
        {"the host's memory", begin, end - begin, host, rights[1] == 'w', {}});
  }
}

const GlobalMemory::Range *findHostRange(uint64_t address) {
  if (isHostLent && mappings.empty())
    readMappings();
  for (const GlobalMemory::Range &range : mappings)
    if (range.translate(address, 1))
      return &range;
  return nullptr;
}

} // namespace tile::sim
