//===- Passes.td - The emitc, llvm and nvvm back ends ------*- tablegen -*-===//

#ifndef TILE_CONVERSION_PASSES_TD
#define TILE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertToEmitC : Pass<"tile-convert-to-emitc", "::mlir::ModuleOp"> {
  let summary = "Convert mapped IR to emitc, for C and CUDA source";
  let description = [{
    Each memref becomes a pointer, an array or a variable, and each carried
    value a variable. What C has no operator for becomes a call to a small
    helper, which an `emitc.verbatim` defines. A `gpu.module` becomes an
    `emitc.file` of CUDA. The author's names move from locations to `tile.name`.
  }];
  let dependentDialects = ["::mlir::emitc::EmitCDialect",
                           "::mlir::tile::NVIDIADialect",
                           "::mlir::tile::TileDialect"];
}

def ConvertToLLVM : Pass<"tile-convert-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Convert host and CPU code to the llvm dialect";
  let description = [{
    Each memref becomes a bare pointer, and each launch a call to the runtime.
    `bf16`, and `f16` without `f16c`, are held as `i16`. A `gpu.module` is left
    as it is.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tile::TileDialect"];
}

def ConvertToNVVM : Pass<"tile-convert-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Convert device code to the llvm and nvvm dialects";
  let description = [{
    Each memref becomes a bare pointer, and maths with no instruction a call to
    libdevice. It changes the types of kernels, so `--tile-convert-to-llvm` must
    have converted their launches.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tile::NVIDIADialect",
                           "::mlir::tile::TileDialect"];
}

#endif // TILE_CONVERSION_PASSES_TD
