//===- Atomics.h - What an atomic or a reduction computes -----------------===//

#ifndef TILE_SIM_INSTRUCTIONS_ATOMICS_H
#define TILE_SIM_INSTRUCTIONS_ATOMICS_H

#include "Ptx/Type.h"

namespace tile::sim {

/// Takes values that are extended as their type says.
using AtomicFunction = uint64_t (*)(Type, uint64_t old, uint64_t b, uint64_t c);

/// For a name such as "add". A float sum `flushes` subnormals, or does not.
AtomicFunction atomicFunction(std::string_view name, Type type, bool flushes);

} // namespace tile::sim

#endif // TILE_SIM_INSTRUCTIONS_ATOMICS_H
