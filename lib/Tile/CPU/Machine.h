//===- Machine.h - Facts about CPUs -----------------------------*- C++ -*-===//

#ifndef TILE_LIB_CPU_MACHINE_H
#define TILE_LIB_CPU_MACHINE_H

#include <cstdint>

namespace mlir::tile {

/// In bytes.
inline constexpr int64_t cacheLine = 64;

} // namespace mlir::tile

#endif // TILE_LIB_CPU_MACHINE_H
