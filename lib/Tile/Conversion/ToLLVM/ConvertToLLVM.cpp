//===- ConvertToLLVM.cpp - The llvm exit for host and CPU code ------------===//
//
// Before: mapped IR.
//   %x = tile_machine.read %X[%i : i32] aligned : memref<?xf32> ->
//   vector<8xf32>
// After: only the llvm dialect, apart from any gpu.module.
//   %at = llvm.getelementptr %X[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f32
//   %x = llvm.load %at {alignment = 32} : !llvm.ptr -> vector<8xf32>
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/Conversion/Passes.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTOLLVM
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult prepare(func::FuncOp function) {
  // Even to move one of these, LLVM may convert it by a call to compiler-rt.
  bool hasHalf = TargetAttr::lookup(function).hasFeature("f16c");
  auto isHeldAsBits = [&](Type type) {
    return type.isBF16() || (type.isF16() && !hasHalf);
  };
  expandMasks(function);
  if (failed(lowerTypes(function, isHeldAsBits)))
    return failure();
  return lowerHostOps(function);
}

namespace {

struct ConvertToLLVMPass : tile::impl::ConvertToLLVMBase<ConvertToLLVMPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>()))
      if (failed(prepare(function)))
        return signalPassFailure();

    MLIRContext *context = &getContext();
    LLVMTypeConverter converter(context);
    RewritePatternSet patterns(context);
    populateDotPatterns(converter, patterns);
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
