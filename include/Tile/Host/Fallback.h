//===- Fallback.h - A program's twin for misaligned tensors -----*- C++ -*-===//
//
// A fallback is a second program with the same parameters, whose kernels rely
// on less alignment. The host entry calls whichever suits the tensors.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_HOST_FALLBACK_H
#define TILE_HOST_FALLBACK_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// Inserts `twin`, a clone of `program`, after it as its fallback.
void addFallback(SymbolTable &symbols, func::FuncOp program, func::FuncOp twin);

/// Unlinks and returns the fallback of `program`, or null if it has none.
func::FuncOp takeFallback(SymbolTable &symbols, func::FuncOp program);

} // namespace mlir::tile

#endif // TILE_HOST_FALLBACK_H
