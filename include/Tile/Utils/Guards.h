//===- Guards.h - Put ops under conditions ----------------------*- C++ -*-===//

#ifndef TILE_UTILS_GUARDS_H
#define TILE_UTILS_GUARDS_H

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// The conditions, one for each dimension that needs one, under which an access
/// is inside its buffer.
SmallVector<Value> buildBoundsChecks(IndexAnalysis &analysis,
                                     AccessOpInterface access);

/// Nests `op` in an `if`, which gives zeros where the condition fails.
scf::IfOp guard(Operation *op, Value condition);

/// Nests `access` in one `if` for each check. Where they fail it gives zero.
void guardAccess(AccessOpInterface access, ArrayRef<Value> checks);

} // namespace mlir::tile

#endif // TILE_UTILS_GUARDS_H
