//===- TensorMapLimits.h - What a tensor map can describe -------*- C++ -*-===//

#ifndef TILE_GPU_NVIDIA_IR_TENSORMAPLIMITS_H
#define TILE_GPU_NVIDIA_IR_TENSORMAPLIMITS_H

#include <cstdint>

namespace mlir::tile::tensor_map {

inline constexpr int64_t maxRank = 5;
inline constexpr int64_t maxBoxExtent = 256;
/// In bytes: of a tensor's address, of each stride but the last, and of a box's
/// rows.
inline constexpr int64_t alignment = 16;
/// The driver takes sizes up to 2^32, but coordinates are signed 32-bit
/// numbers.
inline constexpr int64_t maxSize = INT32_MAX;
/// Every stride is fewer bytes than this.
inline constexpr int64_t strideLimit = int64_t(1) << 40;

/// An encoded map, as a kernel's parameter.
inline constexpr int64_t parameterBytes = 128;
inline constexpr int64_t parameterAlignment = 64;

} // namespace mlir::tile::tensor_map

#endif // TILE_GPU_NVIDIA_IR_TENSORMAPLIMITS_H
