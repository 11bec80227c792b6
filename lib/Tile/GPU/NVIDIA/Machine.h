//===- Machine.h - How all NVIDIA's GPUs move memory ------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_MACHINE_H
#define TILE_LIB_GPU_NVIDIA_MACHINE_H

#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "Tile/IR/Dialect.h"

namespace mlir::tile {

/// In bytes.
inline constexpr int64_t widestAccess = 16;
inline constexpr int64_t wordBytes = 4;
inline constexpr int64_t sectorBytes = 32;
/// The bytes across all banks of shared memory, and in a line of the cache.
inline constexpr int64_t lineBytes = 128;
inline constexpr int64_t bankBytes = 4;

/// The largest power of two that divides `number`, up to `limit`.
inline int64_t getAlignment(int64_t number, int64_t limit) {
  return number == 0 ? limit : std::min(number & -number, limit);
}

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_MACHINE_H
