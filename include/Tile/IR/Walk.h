//===- Walk.h - Find the ops under an op ------------------------*- C++ -*-===//

#ifndef TILE_IR_WALK_H
#define TILE_IR_WALK_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// The ops of one kind under `root`, inner ones first, for a pass to rewrite.
template <typename Op>
SmallVector<Op> collect(Operation *root) {
  SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

/// Whether `root` or any op inside it satisfies `predicate`.
bool contains(Operation *root, function_ref<bool(Operation *)> predicate);

/// Whether `op` is a loop that makes its trips in order, and counts them.
bool isCountedLoop(Operation *op);

} // namespace mlir::tile

#endif // TILE_IR_WALK_H
