//===- TensorMap.cpp - Encodes tensor maps, by the driver's rules ---------===//

#include "Machine/TensorMap.h"

#include "Device.h"

#include <cstring>
#include <numeric>

namespace tile::sim {

/// A map's last bytes hold this, so that one which was altered is noticed.
static uint64_t checksumOf(const DecodedMap &map) {
  uint64_t words[offsetof(DecodedMap, checksum) / sizeof(uint64_t)];
  std::memcpy(words, &map, sizeof words);
  return std::accumulate(std::begin(words), std::end(words), uint64_t(1),
                         mixHash);
}

bool DecodedMap::isValid() const { return checksum == checksumOf(*this); }

static void check(bool condition, const std::string &rule) {
  require(condition, Result::InvalidValue, "invalid tensor map: " + rule);
}

static void checkRange(const std::string &what, uint64_t value, uint64_t least,
                       uint64_t most) {
  check(least <= value && value <= most,
        format("%s must be from %lu to %lu, not %lu", what.c_str(), least, most,
               value));
}

static void checkMultiple(const std::string &what, uint64_t value,
                          unsigned unit) {
  check(value % unit == 0,
        format("%s must be a multiple of %u bytes, but %lu are left over",
               what.c_str(), unit, value % unit));
}

DecodedMap DecodedMap::encode(const Request &request) {
  constexpr unsigned largestBox = 256, largestStep = 8;
  constexpr unsigned interleave32 = 2, swizzle32 = 1, swizzle128 = 3;
  // Later GPUs add packed elements, and swizzles of wider units.
  checkRange("the data type", request.element, U8, TF32Flushed);
  checkRange("the swizzle", request.swizzle, 0, swizzle128);
  checkRange("the interleave", request.interleave, 0, interleave32);
  checkRange("the L2 promotion", request.promotion, 0, 3);
  checkRange("the fill", request.fill, 0, 1);
  checkRange("the rank", request.rank, request.interleave ? 3 : 1, largestRank);
  check(request.sizes && request.box && request.steps &&
            (request.strides || request.rank == 1),
        "an array is null");

  DecodedMap map{};
  map.address = request.address;
  map.rank = request.rank;
  map.element = Element(request.element);
  map.swizzleBytes = request.swizzle ? unitBytes << request.swizzle : 0;
  map.isInterleaved = request.interleave != 0;
  map.fillsWithNaN = request.fill != 0;
  check(!map.fillsWithNaN || map.type().isFloat(),
        "only floats can be filled with NaN");

  unsigned unit = unitBytes * (request.interleave == interleave32 ? 2 : 1);
  check(map.address != 0, "the address is null");
  checkMultiple("the address", map.address, unit);
  map.strides[0] = map.type().bytes();
  for (unsigned i = 0; i < map.rank; ++i) {
    std::string of = format(" of dimension %u", i);
    checkRange("the size" + of, request.sizes[i], 1, uint64_t(1) << 32);
    checkRange("the box" + of, request.box[i], 1, largestBox);
    checkRange("the element stride" + of, request.steps[i], 1, largestStep);
    map.sizes[i] = request.sizes[i];
    map.box[i] = request.box[i];
    map.steps[i] = request.steps[i];
    if (i == 0)
      continue;
    map.strides[i] = request.strides[i - 1];
    checkRange("the stride" + of, map.strides[i], 0, lowBits(40));
    checkMultiple("the stride" + of, map.strides[i], unit);
  }

  if (!map.isInterleaved) {
    checkMultiple("a row of the box", map.rowBytes(), unitBytes);
    check(
        !map.swizzleBytes || map.rowBytes() <= map.swizzleBytes,
        format("a row of the box has %u bytes, which exceeds the swizzle's %u",
               map.rowBytes(), map.swizzleBytes));
  }
  check(request.interleave != interleave32 || request.swizzle == swizzle32,
        "the 32-byte interleave needs the 32-byte swizzle");
  map.checksum = checksumOf(map);
  return map;
}

} // namespace tile::sim
