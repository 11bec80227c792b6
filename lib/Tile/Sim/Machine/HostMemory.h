//===- HostMemory.h - The process's own memory, as a kernel sees it -------===//
//
// A table of addresses holds the host's, since a script takes them from its
// tensors. Their sizes are unknown, so only the process's mappings bound them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_HOSTMEMORY_H
#define TILE_SIM_MACHINE_HOSTMEMORY_H

#include "Machine/GlobalMemory.h"

namespace tile::sim {

/// Sets whether this thread's launches may use the host's addresses.
void lendHostMemory(bool isLent);

/// The readable mapping that holds `address`. Null if there is none, or if the
/// host's memory is not lent.
const GlobalMemory::Range *findHostRange(uint64_t address);

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_HOSTMEMORY_H
