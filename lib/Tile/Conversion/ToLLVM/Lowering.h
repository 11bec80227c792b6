//===- Lowering.h - What the llvm and nvvm back ends share ------*- C++ -*-===//

#ifndef TILE_CONVERSION_TOLLVM_LOWERING_H
#define TILE_CONVERSION_TOLLVM_LOWERING_H

#include "Tile/IR/Ops.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tile {

/// The benefit of a pattern that goes before upstream's for the same op.
inline constexpr unsigned preferred = 2;

/// Refuses, with a reason, what is not mapped IR, and restates `tile.*`
/// attributes in LLVM's terms. The function stays valid.
LogicalResult prepareFunction(FunctionOpInterface function,
                              const LLVMTypeConverter &converter);

/// Removes each mask that the CPU has no instruction for.
void expandMasks(FunctionOpInterface function);

/// Makes each buffer and handle a bare pointer.
void addPointerConversions(LLVMTypeConverter &converter);

/// Calls `name`, one of `externalFunctions`, which is declared in `module` if
/// it is new. With `variadic`, even an empty one, it takes `...` after
/// `arguments`.
LLVM::CallOp buildExternalCall(OpBuilder &builder, Location loc,
                               Operation *module, StringRef name, Type result,
                               ValueRange arguments,
                               std::optional<ValueRange> variadic);

/// Converts `root` with `patterns` and those that both machines need.
LogicalResult applyLowering(Operation *root, const LLVMTypeConverter &converter,
                            const ConversionTarget &target,
                            RewritePatternSet patterns);

// Each is in the file of its name.
void populateAtomicPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);
void populateDotPatterns(const LLVMTypeConverter &converter,
                         RewritePatternSet &patterns);
void populateHostPatterns(const LLVMTypeConverter &converter,
                          RewritePatternSet &patterns);
void populateInstructionPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns);
void populateMemoryPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);
void populateReportPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);
void populateTypePatterns(const LLVMTypeConverter &converter,
                          RewritePatternSet &patterns);
void populateVariablePatterns(const LLVMTypeConverter &converter,
                              RewritePatternSet &patterns);

} // namespace mlir::tile

#endif // TILE_CONVERSION_TOLLVM_LOWERING_H
