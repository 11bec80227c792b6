//===- Preconditions.h - Refuse IR of another stage -------------*- C++ -*-===//
//
// A pass that runs alone may be given any valid IR. Each of these fails with a
// diagnostic.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UTILS_PRECONDITIONS_H
#define TILE_UTILS_PRECONDITIONS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Every dynamic size of a buffer that `root` accesses must have a value.
LogicalResult requireShapes(Operation *root);

/// No author's layout or reducer may be left: they go along with the checks.
LogicalResult requireChecked(Operation *root);

/// Nor may an op that the passes before each target's own expand.
LogicalResult requireExpanded(KernelOp kernel, bool allowPipelines = false);

/// No access may be flattened to an offset yet. Only a CPU's kernels suspend.
LogicalResult requireIndexed(KernelOp kernel, bool allowSuspensions = false);

} // namespace mlir::tile

#endif // TILE_UTILS_PRECONDITIONS_H
