//===- Nesting.h - Which values print inside their user ---------*- C++ -*-===//

#ifndef TILE_TARGET_SOURCE_NESTING_H
#define TILE_TARGET_SOURCE_NESTING_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::tile::syntax {

/// The ops of `function` that print as part of another's expression, rather
/// than as statements. Literals and lvalues always do. So does an unnamed value
/// with one use that is in no further loop, if it is not too long and nothing
/// that it reads is written before that use.
DenseSet<Operation *> findNestedOps(Operation *function);

/// Whether `op` is a call that may have effects.
bool mayWrite(Operation *op);

} // namespace mlir::tile::syntax

#endif // TILE_TARGET_SOURCE_NESTING_H
