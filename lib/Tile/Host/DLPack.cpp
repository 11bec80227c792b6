//===- DLPack.cpp - Element types as a packed call states them ------------===//

#include "Tile/Host/DLPack.h"
#include "Tile/IR/Dialect.h"
#include "Tile/Runtime/ABI.h"

using namespace mlir;
using namespace mlir::tile;

static int32_t getDtype(TileDtypeCode code, unsigned bits) {
  constexpr unsigned oneLane = 1U << 16;
  return static_cast<int32_t>(code + (bits << 8) + oneLane);
}

SmallVector<int32_t> tile::getAcceptedDtypes(Type element) {
  unsigned bits = 8 * getElementBytes(element);
  if (element.isInteger(1))
    return {getDtype(TileDtypeBool, bits), getDtype(TileDtypeInt, bits),
            getDtype(TileDtypeUInt, bits)};
  // Each other 8-bit format differs in its bias or in having infinities.
  if (isa<Float8E4M3FNType>(element))
    return {getDtype(TileDtypeFloat8E4M3FN, bits)};
  if (isa<Float8E5M2Type>(element))
    return {getDtype(TileDtypeFloat8E5M2, bits)};
  if (isa<Float8E8M0FNUType>(element))
    return {getDtype(TileDtypeFloat8E8M0FNU, bits)};
  TileDtypeCode code = element.isUnsignedInteger() ? TileDtypeUInt
                       : element.isInteger()       ? TileDtypeInt
                       : element.isBF16()          ? TileDtypeBFloat
                                                   : TileDtypeFloat;
  return {getDtype(code, bits)};
}

int32_t tile::getDLPackDtype(Type element) {
  return getAcceptedDtypes(element).front();
}

/// Libraries hold pairs of 4-bit elements in any type of one byte.
SmallVector<int32_t> tile::getPackedDtypes() {
  constexpr int32_t twoFloat4s = 17 + (4 << 8) + (2 << 16);
  return {getDtype(TileDtypeInt, 8), getDtype(TileDtypeUInt, 8), twoFloat4s};
}
