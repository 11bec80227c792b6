//===- FloatFormats.h - Narrow floats, bit by bit ---------------*- C++ -*-===//
//
// Branch-free conversions between f32 and the narrow floats. Rounding is to
// nearest even, NaN stays NaN, and no step computes with a subnormal.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_NUMERICS_FLOATFORMATS_H
#define TILE_NUMERICS_FLOATFORMATS_H

#include "Formula.h"

namespace mlir::tile::numerics {

/// Whether the target converts between f32 and `narrow` by itself.
bool hasConversion(TargetAttr target, Type narrow);

/// A narrow float as f32.
Formula decodeFloat(Formula x);

/// An f32 as a narrow float. The 8-bit ones saturate; the others overflow.
Formula encodeFloat(Formula x, FloatType narrow);

/// The f32 nearest to `x` that is also a bfloat16.
Formula roundToBFloat(Formula x);

/// An f64 or an integer of 32 or 64 bits as an f32 that rounds to any narrow
/// float as `x` itself does.
Formula roundToOdd(Formula x, bool isSigned = true);

} // namespace mlir::tile::numerics

#endif // TILE_NUMERICS_FLOATFORMATS_H
