//===- ProgramRules.h - What a program may hold -----------------*- C++ -*-===//

#ifndef TILE_CHECKS_PROGRAMRULES_H
#define TILE_CHECKS_PROGRAMRULES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Fails, with a diagnostic, at a type or an op that an author may not write.
LogicalResult checkOps(func::FuncOp program);

/// The same, at the first of `Tile/IR/Limits.h` that `program` exceeds.
LogicalResult checkLimits(func::FuncOp program);

} // namespace mlir::tile

#endif // TILE_CHECKS_PROGRAMRULES_H
