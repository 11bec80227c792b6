//===- TensorMap.h - What the 128 bytes of a tensor map say ---------------===//
//
// A map is opaque to kernels and to their hosts, so this layout is our own.
// Dimensions are listed innermost first.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_MACHINE_TENSORMAP_H
#define TILE_SIM_MACHINE_TENSORMAP_H

#include "Ptx/Type.h"

namespace tile::sim {

struct DecodedMap {
  static constexpr unsigned largestRank = 5, alignment = 64;
  /// Addresses, strides and rows are multiples of this, and swizzles move it.
  static constexpr unsigned unitBytes = 16;

  /// As the driver numbers them.
  enum Element : uint8_t {
    U8,
    U16,
    U32,
    S32,
    U64,
    S64,
    F16,
    F32,
    F64,
    BF16,
    F32Flushed,
    TF32,
    TF32Flushed,
  };

  /// The arguments of `cuTensorMapEncodeTiled`.
  struct Request {
    unsigned element, rank;
    uint64_t address;
    const uint64_t *sizes, *strides;
    const uint32_t *box, *steps;
    unsigned interleave, swizzle, promotion, fill;
  };

  /// Throws an Error for whatever the driver of an H100 refuses.
  static DecodedMap encode(const Request &request);

  uint64_t address;
  uint64_t sizes[largestRank];
  /// In bytes.
  uint64_t strides[largestRank];
  uint16_t box[largestRank];
  /// The box takes every so many elements.
  uint8_t steps[largestRank];
  uint8_t rank;
  Element element;
  /// The span of the swizzle in bytes, or 0.
  uint8_t swizzleBytes;
  bool isInterleaved;
  bool fillsWithNaN;
  uint8_t unused[12];
  uint64_t checksum;

  std::string_view typeName() const {
    constexpr std::string_view names[] = {"u8",  "u16", "u32", "s32", "u64",
                                          "s64", "f16", "f32", "f64", "bf16",
                                          "f32", "f32", "f32"};
    return names[element];
  }
  Type type() const { return *Type::named(typeName()); }
  unsigned rowBytes() const { return box[0] * strides[0]; }

  /// Whether the driver could have made these bytes.
  bool isValid() const;
};

static_assert(sizeof(DecodedMap) == 128);

} // namespace tile::sim

#endif // TILE_SIM_MACHINE_TENSORMAP_H
