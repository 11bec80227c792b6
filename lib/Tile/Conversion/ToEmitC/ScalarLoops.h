//===- ScalarLoops.h - Loops that Clang must not vectorise ------*- C++ -*-===//
//
// Clang 22 can vectorise `y[(j + n) & 63]` as if the index never wrapped, and
// then writes out of bounds. A flag would help only where we run the compiler,
// so the source marks each loop that is at risk.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CONVERSION_TOEMITC_SCALARLOOPS_H
#define TILE_CONVERSION_TOEMITC_SCALARLOOPS_H

#include "Prelude.h"

namespace mlir::tile::source {

/// Marks `emitted`, if an offset in the scalar loop `from` may wrap around.
void keepScalarIfAtRisk(Prelude &prelude, Operation *from, Operation *emitted);

} // namespace mlir::tile::source

#endif // TILE_CONVERSION_TOEMITC_SCALARLOOPS_H
