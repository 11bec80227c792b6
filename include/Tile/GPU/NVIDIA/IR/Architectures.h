//===- Architectures.h - The GPUs that Tile compiles for --------*- C++ -*-===//
//
// The one description of each, which the passes, the back ends and Python ask.
// The simulator has its own, since it shares nothing with the compiler.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_GPU_NVIDIA_IR_ARCHITECTURES_H
#define TILE_GPU_NVIDIA_IR_ARCHITECTURES_H

#include <cstdint>

namespace mlir::tile {

class TargetAttr;

struct Architecture {
  enum Feature : uint8_t {
    /// Conversions and GEMMs of 8-bit floats.
    Float8 = 1 << 0,
    /// Atomic additions of `bf16`, and of up to 16 bytes of floats at once.
    WideAtomics = 1 << 1,
    /// A target such as sm_90a, whose code no other GPU runs.
    SpecificTarget = 1 << 2,
  };
  static constexpr unsigned sinceHopper = Float8 | WideAtomics | SpecificTarget;

  /// 89 for sm_89.
  unsigned capability;
  /// The oldest version of PTX that has the features: 81 for 8.1.
  unsigned ptxVersion;
  /// What one multiprocessor holds.
  int64_t sharedKiB;
  int64_t warps;
  int64_t blocks;
  unsigned features;

  /// In one multiprocessor, and the most for one thread.
  static constexpr int64_t registers = 1 << 16;
  static constexpr int64_t threadRegisters = 255;
  /// The shared memory that the driver takes for each block.
  static constexpr int64_t reservedSharedBytes = 1024;

  bool has(Feature feature) const { return (features & feature) != 0; }
  /// The most shared memory that one block can have.
  int64_t getSharedLimit() const {
    return sharedKiB * 1024 - reservedSharedBytes;
  }
};

/// From the oldest, which is the default, to the newest.
inline constexpr Architecture architectures[] = {
    // clang-format off
    { 80, 80, 164, 64, 32, 0},
    { 86, 80, 100, 48, 16, 0},
    { 87, 80, 164, 48, 16, 0},
    { 89, 81, 100, 48, 24, Architecture::Float8},
    { 90, 81, 228, 64, 32, Architecture::sinceHopper},
    {100, 86, 228, 64, 32, Architecture::sinceHopper},
    {103, 88, 228, 64, 32, Architecture::sinceHopper},
    {120, 87, 100, 48, 24, Architecture::sinceHopper},
    {121, 88, 100, 48, 24, Architecture::sinceHopper},
    // clang-format on
};

/// The newest that is no newer than `target`, or else the oldest.
const Architecture &getArchitecture(TargetAttr target);

} // namespace mlir::tile

#endif // TILE_GPU_NVIDIA_IR_ARCHITECTURES_H
