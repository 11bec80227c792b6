//===- Elementary.h - Elementary functions of f32 ---------------*- C++ -*-===//
//
// Formulas for any lane count, with or without fma. They follow C on
// infinities, NaN, signed zeros and subnormals, and docs/numerics.md gives
// their errors. Only sin and cos branch, to libm for a huge argument.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_NUMERICS_ELEMENTARY_H
#define TILE_NUMERICS_ELEMENTARY_H

#include "Formula.h"

namespace mlir::tile::numerics {

Formula exp(Formula x);
Formula exp2(Formula x);
Formula expm1(Formula x);
Formula tanh(Formula x);
Formula erf(Formula x);

/// As a GPU's approximate instructions: subnormal results are zero, and the
/// error of `fastExp` grows with |x|. They pay only where floor is one op.
Formula fastExp(Formula x);
Formula fastExp2(Formula x);

Formula log(Formula x);
Formula log2(Formula x);
Formula log10(Formula x);
Formula log1p(Formula x);
Formula pow(Formula x, Formula y);

Formula sin(Formula x);
Formula cos(Formula x);

} // namespace mlir::tile::numerics

#endif // TILE_NUMERICS_ELEMENTARY_H
