//===- Type.h - The types and state spaces of PTX -------------------------===//

#ifndef TILE_SIM_PTX_TYPE_H
#define TILE_SIM_PTX_TYPE_H

#include "Ptx/FloatFormat.h"

#include <optional>

namespace tile::sim {

struct Type {
  enum Kind : uint8_t { Predicate, Bits, Unsigned, Signed, Float };

  Kind kind;
  uint8_t bits;
  /// For a float type, the format of each of the elements packed in it.
  const FloatFormat *format = nullptr;

  /// Looks up a name such as "f16x2".
  static std::optional<Type> named(std::string_view name);

  bool isSigned() const { return kind == Signed; }
  bool isFloat() const { return kind == Float; }
  unsigned bytes() const { return (bits + 7) / 8; }
  unsigned elements() const { return format ? bits / format->bits() : 1; }
  Type withBits(unsigned width) const { return {kind, uint8_t(width), format}; }

  /// Reads a value of this type from the low bits of a register, and extends
  /// it with its sign or with zeros.
  uint64_t extend(uint64_t value) const {
    uint64_t sign = uint64_t(isSigned()) << (bits - 1);
    return ((value & ~uint64_t(0) >> (64 - bits)) ^ sign) - sign;
  }

  /// Compares two extended integers.
  bool less(uint64_t a, uint64_t b) const {
    return isSigned() ? int64_t(a) < int64_t(b) : a < b;
  }
};

namespace types {
inline constexpr Type pred{Type::Predicate, 1}, b32{Type::Bits, 32},
    u32{Type::Unsigned, 32}, s32{Type::Signed, 32}, u64{Type::Unsigned, 64};
} // namespace types

enum class Space : uint8_t {
  Generic,
  Global,
  Const,
  Shared,
  /// The shared memory of any block of the cluster.
  SharedCluster,
  Local,
  Param,
};

/// Looks up a name such as "shared".
std::optional<Space> spaceNamed(std::string_view name);

} // namespace tile::sim

#endif // TILE_SIM_PTX_TYPE_H
