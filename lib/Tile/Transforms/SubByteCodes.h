//===- SubByteCodes.h - Between 4-bit codes and their bytes -----*- C++ -*-===//
//
// A value of 4 bits is *held* as the same number in a type of 8 bits: `i4` in
// `i8`, `ui4` in `ui8` and `f4E2M1FN` in `f8E4M3FN`. Its *code* is its own four
// bits, as an `i32` from 0 to 15.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_SUBBYTECODES_H
#define TILE_LIB_TRANSFORMS_SUBBYTECODES_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The type of 8 bits that holds the values of the 4-bit type `element`.
Type getHolderType(Type element);

/// The held value of the `element` that has this code.
Value decodeSubByte(KernelBuilder &b, Value code, Type element);

/// The code of a held value. Of an integer, only the low four bits count.
Value encodeSubByte(KernelBuilder &b, Value held);

/// An `f32` or `f64` as a held `f4E2M1FN`, by the rule of `tile.saturate`.
Value roundToFloat4(KernelBuilder &b, Value wide);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUBBYTECODES_H
