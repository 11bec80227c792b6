//===- Recompute.h - Compute a value again elsewhere ------------*- C++ -*-===//

#ifndef TILE_UTILS_RECOMPUTE_H
#define TILE_UTILS_RECOMPUTE_H

#include "Tile/Analysis/Inputs.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// Repeats the effect-free ops inside `scope` that `value` comes from.
Value recompute(KernelBuilder &b, Value value, Operation *scope,
                IRMapping &mapping);
SmallVector<Value> recomputeAll(KernelBuilder &b, ValueRange values,
                                Operation *scope, IRMapping &mapping);

/// Erases the ops under `root` that nothing needs.
void eraseDeadOps(Operation *root);

} // namespace mlir::tile

#endif // TILE_UTILS_RECOMPUTE_H
