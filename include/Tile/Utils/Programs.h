//===- Programs.h - Programs and their kernels ------------------*- C++ -*-===//

#ifndef TILE_UTILS_PROGRAMS_H
#define TILE_UTILS_PROGRAMS_H

#include "Tile/Utils/KernelBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

/// The functions of `module` that launch kernels or are marked as programs.
SmallVector<func::FuncOp> getPrograms(ModuleOp module);

/// Whether `op` is inside something that is marked `tile.fast_math`.
bool allowsFastMath(Operation *op);

/// This thread's number in its block.
Value buildLinearThreadId(KernelBuilder &b, KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_UTILS_PROGRAMS_H
