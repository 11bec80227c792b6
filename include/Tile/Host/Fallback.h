//===- Fallback.h - A program's twin, which assumes less --------*- C++ -*-===//
//
// A fallback is a second program with the same parameters, whose kernels assume
// less of a call: less `tile.align`, and fewer `tile_machine.assume`. It may
// have a fallback of its own. The host entry calls the first that suits the
// call, and refuses a call that does not suit the last.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_HOST_FALLBACK_H
#define TILE_HOST_FALLBACK_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Inserts `twin`, a clone of `program`, after it as its fallback. Its name
/// ends with `suffix`, and no later pass makes remarks about it.
void addFallback(SymbolTable &symbols, func::FuncOp program, func::FuncOp twin,
                 StringRef suffix);

/// The fallback of `program`, or null if it has none.
func::FuncOp getFallback(SymbolTable &symbols, func::FuncOp program);

/// The same, and unlinks it.
func::FuncOp takeFallback(SymbolTable &symbols, func::FuncOp program);

} // namespace mlir::tile

#endif // TILE_HOST_FALLBACK_H
