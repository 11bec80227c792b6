//===- Outline.h - What outlining a kernel takes on any target --*- C++ -*-===//

#ifndef TILE_UTILS_OUTLINE_H
#define TILE_UTILS_OUTLINE_H

#include "Tile/IR/Ops.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tile {

/// The parameters of the program that `values` come from: buffers first, then
/// scalars, each in the program's order.
SmallVector<Value> getParametersBehind(ArrayRef<Value> values);

/// The values that a kernel's body takes from its program.
SmallVector<Value> getCaptures(KernelOp kernel);

/// `<program><suffix>`, numbered from a program's second kernel on.
std::string getKernelName(func::FuncOp program, StringRef suffix,
                          unsigned number);

/// Gives the first arguments of `function` the names and promises of the
/// program's `parameters`, as far as they hold while `kernel` runs, and maps
/// one to the other.
IRMapping adoptParameters(FunctionOpInterface function, KernelOp kernel,
                          ArrayRef<Value> parameters);

/// Moves a kernel's body to the insertion point. What it captures is computed
/// again there, from the parameters in `mapping`.
void moveKernelBody(KernelBuilder &b, KernelOp kernel, IRMapping &mapping);

/// Puts a tile on the stack, or on a GPU in registers.
void allocateOnStack(AllocOp alloc, unsigned alignment);

/// Makes `program` host code that returns a status. Fails if one of its kernels
/// still holds an op that needs `tile.kernel` around it, `allowed` excepted.
LogicalResult beginOutlining(func::FuncOp program,
                             function_ref<bool(Operation *)> allowed);

/// `text` as a message of `tile_machine.require`, in which nothing is a
/// placeholder.
std::string escapeFormat(StringRef text);

/// Returns from the program if a launch failed.
void requireSuccess(KernelBuilder &b, Value status);

} // namespace mlir::tile

#endif // TILE_UTILS_OUTLINE_H
