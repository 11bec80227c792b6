//===- Division.h - Integer division that never traps -----------*- C++ -*-===//

#ifndef TILE_NUMERICS_DIVISION_H
#define TILE_NUMERICS_DIVISION_H

#include "Expand.h"

namespace mlir::tile::numerics {

/// Expands `op` if it is a quotient or remainder of `x` and `y` that a machine
/// lacks or might trap on. A zero divisor counts as 1, and a quotient wraps.
Expansion expandDivision(Operation *op, Formula x, Formula y);

} // namespace mlir::tile::numerics

#endif // TILE_NUMERICS_DIVISION_H
