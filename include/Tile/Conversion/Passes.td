//===- Passes.td - The emitc, llvm and nvvm back ends ------*- tablegen -*-===//

#ifndef TILE_CONVERSION_PASSES_TD
#define TILE_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def MergeThreadIndices : Pass<"tile-merge-thread-indices", "::mlir::ModuleOp"> {
  let summary = "Compute each named index of a thread once, for CUDA source";
  let description = [{
    Named integers that depend only on the thread and the block are merged across
    loops and branches, where `--cse` cannot merge them.

    ```mlir
    scf.if %early { %a = gpu.thread_id x  %thread = arith.index_cast %a ... }
    scf.if %late { %b = gpu.thread_id x  %thread = arith.index_cast %b ... }
    ```

    becomes

    ```mlir
    %a = gpu.thread_id x
    %thread = arith.index_cast %a : index to i32
    scf.if %early { ... }
    scf.if %late { ... }
    ```

    It runs on mapped IR, just before `--tile-convert-to-emitc`.
  }];
}

def ConvertToEmitC : Pass<"tile-convert-to-emitc", "::mlir::ModuleOp"> {
  let summary = "Convert mapped IR to emitc, for C and CUDA source";
  let description = [{
    Each memref becomes a pointer, an array or a variable, and each carried
    value a variable. What C has no operator for becomes a call to a small
    helper, which an `emitc.verbatim` defines. A `gpu.module` becomes an
    `emitc.file` of CUDA. The author's names move from locations to `tile.name`.

    ```mlir
    %x = tile_machine.read %X[%i : i32] : memref<64xf32> -> vector<4xf32>
    ```

    becomes, after `%at` is computed,

    ```mlir
    %x = emitc.call_opaque "load_float32x4"(%at) {c.reads}
    ```

    An op with a `SourceOpInterface` translates itself, and one with a
    `PTXOpInterface` becomes a helper around its instruction. It runs on mapped IR.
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

    ```mlir
    %x = tile_machine.read %X[%i : i32] : memref<?xf32> -> f32
    ```

    becomes

    ```mlir
    %at = llvm.getelementptr %X[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %x = llvm.load %at {alignment = 4} : !llvm.ptr -> f32
    ```

    It runs on mapped IR, and fails if any op but the llvm dialect's is left.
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
    libdevice. An op with a `PTXOpInterface` becomes upstream's op, or inline PTX.

    ```mlir
    tile_nvidia.async_wait 1
    ```

    becomes

    ```mlir
    nvvm.cp.async.wait.group 1
    ```

    It runs on mapped IR. It changes the types of kernels, so
    `--tile-convert-to-llvm` must have converted their launches.
  }];
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tile::NVIDIADialect",
                           "::mlir::tile::TileDialect"];
}

#endif // TILE_CONVERSION_PASSES_TD
