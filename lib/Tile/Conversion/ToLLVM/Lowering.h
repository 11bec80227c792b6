//===- Lowering.h - What the llvm and nvvm exits share ----------*- C++ -*-===//

#ifndef TILE_CONVERSION_TOLLVM_LOWERING_H
#define TILE_CONVERSION_TOLLVM_LOWERING_H

#include "Tile/IR/Ops.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tile {

/// Leaves only types that LLVM has: each buffer and handle becomes a pointer,
/// and each float that `isHeldAsBits` an integer. What depends on the old types
/// is lowered first: attributes, allocas, atomics and hardware ops.
///
/// Tile ops do not verify again until they are converted, and their typed
/// accessors for buffers and handles assert.
LogicalResult lowerTypes(FunctionOpInterface function,
                         function_ref<bool(Type)> isHeldAsBits);

/// Removes each mask that the CPU has no instruction for, before `lowerTypes`.
void expandMasks(FunctionOpInterface function);

/// Replaces each `tile_machine.update`. A step of `lowerTypes`.
void lowerAtomics(FunctionOpInterface function);

/// Replaces shared tiles and a GPU's own ops. A step of `lowerTypes`.
void lowerHardwareOps(FunctionOpInterface function);

/// Replaces argument reads, checks and launches, once types are lowered. They
/// add blocks and symbols, which is simpler outside a dialect conversion.
LogicalResult lowerHostOps(FunctionOpInterface function);

/// Calls the external function `name`, which is declared in `module` if it is
/// new. With `variadic`, even an empty one, it takes `...` after `arguments`.
FailureOr<LLVM::CallOp> buildExternalCall(OpBuilder &builder, Location loc,
                                          Operation *module, StringRef name,
                                          Type result, ValueRange arguments,
                                          std::optional<ValueRange> variadic);

/// Converts `root` with `patterns` and those that both machines need.
LogicalResult applyLowering(Operation *root, const LLVMTypeConverter &converter,
                            const ConversionTarget &target,
                            RewritePatternSet patterns);

void populateMemoryPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);
void populateReportPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);
void populateDotPatterns(const LLVMTypeConverter &converter,
                         RewritePatternSet &patterns);

} // namespace mlir::tile

#endif // TILE_CONVERSION_TOLLVM_LOWERING_H
