//===- Expand.h - Replaces ops with formulas --------------------*- C++ -*-===//

#ifndef TILE_NUMERICS_EXPAND_H
#define TILE_NUMERICS_EXPAND_H

#include "Formula.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile::numerics {

/// What an op becomes; nothing if it stays.
using Expansion = std::optional<Formula>;

/// Offers `expand` each elementwise op under `module` in order, with its
/// operands. No op is replaced until all were offered, so an expansion that
/// looks at the ops around its own sees them as they were written.
void expandOps(ModuleOp module,
               function_ref<Expansion(Operation *, ArrayRef<Formula>)> expand);

/// The constant in every lane of `value`, or null.
Attribute getUniformConstant(Value value);

/// Whether `value` is provably a number.
bool isNeverNaN(Value value);

} // namespace mlir::tile::numerics

#endif // TILE_NUMERICS_EXPAND_H
