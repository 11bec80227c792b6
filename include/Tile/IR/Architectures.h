//===- Architectures.h - The GPUs that Tile compiles for --------*- C++ -*-===//

#ifndef TILE_IR_ARCHITECTURES_H
#define TILE_IR_ARCHITECTURES_H

#include <cstdint>

namespace mlir::tile {

struct Architecture {
  /// 89 for sm_89.
  unsigned capability;
  /// The most shared memory that one block can have.
  int64_t sharedBytes;
  /// Whether there is a target such as sm_90a, which no other GPU runs.
  bool hasSpecificTarget;
};

/// From the oldest, which is the default, to the newest.
inline constexpr Architecture architectures[] = {
    {80, 163 << 10, false}, {86, 99 << 10, false}, {87, 163 << 10, false},
    {89, 99 << 10, false},  {90, 227 << 10, true}, {100, 227 << 10, true},
    {103, 227 << 10, true}, {120, 99 << 10, true}, {121, 99 << 10, true}};

} // namespace mlir::tile

#endif // TILE_IR_ARCHITECTURES_H
