//===- Rounding.h - Float functions whose result is exact -------*- C++ -*-===//
//
// Branch-free formulas for f32 and f64 of any lane count.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_NUMERICS_ROUNDING_H
#define TILE_NUMERICS_ROUNDING_H

#include "Formula.h"

namespace mlir::tile::numerics {

/// Whether the target has floor, ceil, trunc and roundeven.
bool hasRounding(TargetAttr target);

/// These use the instruction where there is one.
Formula roundEven(Formula x);
Formula roundDown(Formula x);
Formula roundUp(Formula x);
Formula roundTowardZero(Formula x);

/// To the nearest integer, with ties away from zero.
Formula roundHalfAway(Formula x);

/// NaN if either side is, and -0 is below +0.
Formula maximum(Formula x, Formula y);
Formula minimum(Formula x, Formula y);

/// C's `fmod`, for f32 only. It calls libm for a huge quotient.
Formula truncatedRemainder(Formula x, Formula y);

} // namespace mlir::tile::numerics

#endif // TILE_NUMERICS_ROUNDING_H
