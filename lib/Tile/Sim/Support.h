//===- Support.h - Errors, bits and lane masks ----------------------------===//

#ifndef TILE_SIM_SUPPORT_H
#define TILE_SIM_SUPPORT_H

#include "Tile/Sim/Driver.h"

#include <cstdint>
#include <string>

namespace tile::sim {

using cuda::Result;

/// Thrown for every refusal and failed check; caught at the C interface.
struct Error {
  Result code;
  std::string message;
};

[[gnu::format(printf, 1, 2)]] std::string format(const char *pattern, ...);

/// Refuses the PTX text, blaming one of its lines.
[[noreturn]] void refuseLine(unsigned line, const std::string &message);

inline std::string quote(std::string_view text) {
  return "'" + std::string(text) + "'";
}

template <typename To, typename From>
To bitCast(From value) {
  return __builtin_bit_cast(To, value);
}

constexpr uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~uint64_t(0) : (uint64_t(1) << count) - 1;
}

constexpr uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

/// Folds a word into a hash.
constexpr uint64_t mixHash(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

struct Dim3 {
  unsigned x = 1, y = 1, z = 1;

  uint64_t count() const { return uint64_t(x) * y * z; }
  /// The coordinates of a position, with x running fastest.
  Dim3 at(uint64_t index) const {
    return {unsigned(index % x), unsigned(index / x % y),
            unsigned(index / x / y)};
  }
  std::string str() const { return format("(%u, %u, %u)", x, y, z); }
};

constexpr unsigned warpSize = 32;

/// One bit for each lane of a warp.
using LaneMask = uint32_t;
constexpr LaneMask allLanes = ~LaneMask(0);

constexpr LaneMask laneBit(unsigned lane) { return LaneMask(1) << lane; }
inline unsigned firstLane(LaneMask lanes) { return __builtin_ctz(lanes); }
inline unsigned countLanes(LaneMask lanes) { return __builtin_popcount(lanes); }

/// The lanes of a mask, in order: `for (unsigned lane : EachLane{mask})`.
struct EachLane {
  LaneMask rest;

  EachLane begin() const { return *this; }
  static EachLane end() { return {0}; }
  unsigned operator*() const { return firstLane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator!=(EachLane other) const { return rest != other.rest; }
};

} // namespace tile::sim

#endif // TILE_SIM_SUPPORT_H
