//===- ConvertToLLVM.cpp - The llvm back end, for host and CPU code -------===//
//
// Before: mapped IR.
//   %x = tile_machine.read %X[%i : i32] aligned
//       : memref<?xf32> -> vector<8xf32>
// After: only the llvm dialect, apart from any gpu.module.
//   %at = llvm.getelementptr %X[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f32
//   %x = llvm.load %at {alignment = 32} : !llvm.ptr -> vector<8xf32>
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/IR/Walk.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTOLLVM
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Even to move a narrow float, LLVM may convert it by a call to compiler-rt.
/// So one that the CPU cannot convert is held as its bits.
static void addBitsConversions(LLVMTypeConverter &converter,
                               TargetAttr target) {
  Type bits = IntegerType::get(&converter.getContext(), 16);
  bool hasHalf = target.hasFeature("f16c");
  converter.addConversion([=](Type type) -> std::optional<Type> {
    Type element = getElementTypeOrSelf(type);
    if (!isa<FloatType, VectorType>(type) ||
        !(element.isBF16() || (element.isF16() && !hasHalf)))
      return std::nullopt;
    return withElement(type, bits);
  });
}

namespace {

struct ConvertToLLVMPass : tile::impl::ConvertToLLVMBase<ConvertToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    MLIRContext *context = &getContext();
    if (contains(module, [](Operation *op) {
          return isa_and_present<scf::SCFDialect>(op->getDialect()) &&
                 !op->getParentOfType<FunctionOpInterface>() &&
                 failed(op->emitOpError("must be inside a function"));
        }))
      return signalPassFailure();
    LLVMTypeConverter converter(context);
    addPointerConversions(converter);
    addBitsConversions(converter, TargetAttr::lookup(module));
    for (auto function : module.getOps<func::FuncOp>()) {
      expandMasks(function);
      if (failed(prepareFunction(function, converter)))
        return signalPassFailure();
    }

    RewritePatternSet patterns(context);
    populateDotPatterns(converter, patterns);
    populateHostPatterns(converter, patterns);
    populateMathToLLVMConversionPatterns(converter, patterns);
    populateVectorToLLVMConversionPatterns(converter, patterns);
    ConversionTarget target(*context);
    target.addLegalDialect<LLVM::LLVMDialect>();
    target.addLegalOp<ModuleOp, gpu::GPUModuleOp>();
    target.markOpRecursivelyLegal<gpu::GPUModuleOp>();
    if (failed(applyLowering(module, converter, target, std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
