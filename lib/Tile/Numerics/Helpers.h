//===- Helpers.h - Formulas as functions ------------------------*- C++ -*-===//
//
// A formula of more than a few ops becomes a private `tile.helper` function,
// one for each type that it is used on. Source then shows a call, and both
// back ends inline the same code.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_NUMERICS_HELPERS_H
#define TILE_NUMERICS_HELPERS_H

#include "Formula.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile::numerics {

/// A type as generated source spells it: "float32x8", "half", "uint32x8".
std::string spell(Type type, bool isSigned = true);

/// The helper `name` in the module around `user`. If there is none yet, `body`
/// builds its result from parameters with these types and names.
func::FuncOp getHelper(Operation *user, const Twine &name, TypeRange types,
                       ArrayRef<StringRef> names,
                       function_ref<Value(OpBuilder &, ValueRange)> body);

/// Calls the helper `name`, which `body` defines if the module has none yet.
Formula callHelper(const Twine &name, ArrayRef<Formula> arguments,
                   function_ref<Formula(ArrayRef<Formula>)> body);

/// Calls `body` as a helper named after `stem` and the type, as in
/// `exp_float32x8`.
Formula outline(const Twine &stem, function_ref<Formula(Formula)> body,
                Formula x);
Formula outline(const Twine &stem, function_ref<Formula(Formula, Formula)> body,
                Formula x, Formula y);

/// Calls `body` as a helper named after two types, as in `half8_to_float32x8`.
Formula outlineCast(Formula x, Type element,
                    function_ref<Formula(Formula)> body, bool isSigned = true);

/// Calls a libm function, given by its name for `double`, on each lane.
Formula callLibm(StringRef name, ArrayRef<Formula> arguments);

/// `fast`, with the lanes of `rare` taken from `callLibm`. The calls are made
/// only if there is such a lane.
Formula orLibm(Formula fast, Formula rare, StringRef name,
               ArrayRef<Formula> arguments);

} // namespace mlir::tile::numerics

#endif // TILE_NUMERICS_HELPERS_H
