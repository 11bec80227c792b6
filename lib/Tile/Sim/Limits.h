//===- Limits.h - The limits that all simulated devices share -------------===//

#ifndef TILE_SIM_LIMITS_H
#define TILE_SIM_LIMITS_H

#include "Support.h"

namespace tile::sim::limits {

constexpr unsigned registersPerMultiprocessor = 1 << 16;
constexpr unsigned threadsPerBlock = 1024;
constexpr Dim3 block{1024, 1024, 64};
constexpr Dim3 grid{0x7fffffff, 65535, 65535};
constexpr unsigned sharedBytes = 48 * 1024;
constexpr unsigned localBytes = 512 * 1024;
constexpr unsigned parameterBytes = 32764;
constexpr unsigned barriers = 16;
/// What the system takes of a multiprocessor's shared memory for each block.
constexpr unsigned reservedSharedBytes = 1024;
constexpr unsigned portableCluster = 8, largestCluster = 16;

} // namespace tile::sim::limits

#endif // TILE_SIM_LIMITS_H
