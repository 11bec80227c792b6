//===- Inputs.h - What a value is computed from -----------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_INPUTS_H
#define TILE_ANALYSIS_INPUTS_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Whether `value` is defined outside `op`'s regions.
bool isDefinedOutside(Value value, Operation *op);

/// Whether `op` has no regions and no effects on memory.
bool isPlainComputation(Operation *op);

/// Visits `values` and all that they are computed from, each once: the operands
/// of a value's op, and what the op's regions capture. `skip` does not look
/// behind a value. Returns false if `visit` interrupts.
bool walkInputs(ValueRange values, function_ref<WalkResult(Value)> visit);

/// Whether `value` can be computed before `scope`, given values for the
/// scope's own arguments.
bool canRecompute(Value value, Operation *scope);

/// The same, given values for `known` only.
bool canRecompute(Value value, Operation *scope, ValueRange known);

/// The same, where that may read memory that `scope` does not write.
bool canRepeat(Value value, Operation *scope, ValueRange known);

/// Whether `value` can be computed before `scope` from nothing inside it.
bool isInvariant(Value value, Operation *scope);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_INPUTS_H
