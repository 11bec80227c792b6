//===- Machine.h - Facts about NVIDIA's GPUs --------------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_MACHINE_H
#define TILE_LIB_GPU_NVIDIA_MACHINE_H

#include "Tile/IR/Architectures.h"
#include "Tile/IR/Dialect.h"

namespace mlir::tile {

/// In bytes.
inline constexpr int64_t widestAccess = 16;
inline constexpr int64_t wordBytes = 4;
inline constexpr int64_t sectorBytes = 32;
/// The bytes across all banks of shared memory, and in a line of the cache.
inline constexpr int64_t lineBytes = 128;
inline constexpr int64_t bankBytes = 4;
/// The shared memory that the driver takes for each block on an SM.
inline constexpr int64_t reservedSharedBytes = 1024;

/// 89 for sm_89. A module with no GPU target counts as sm_80.
inline unsigned getArchNumber(TargetAttr target) {
  unsigned capability = target.getComputeCapability();
  return capability == 0 ? 80 : capability;
}

/// The most shared memory that one block can have.
inline int64_t getSharedLimit(TargetAttr target) {
  for (const Architecture &known : architectures)
    if (known.capability == getArchNumber(target))
      return known.sharedBytes;
  return architectures[0].sharedBytes;
}

/// The largest power of two that divides `number`, up to `limit`.
inline int64_t getAlignment(int64_t number, int64_t limit) {
  return number == 0 ? limit : std::min(number & -number, limit);
}

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_MACHINE_H
