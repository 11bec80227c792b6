//===- Registration.cpp - The dialects and passes that tools offer --------===//

#include "Tile/Analysis/Passes.h"
#include "Tile/CPU/Passes.h"
#include "Tile/Checks/Passes.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/Host/Passes.h"
#include "Tile/Linalg/Passes.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Numerics/Passes.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Target/LLVM.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;

void tile::registerDialects(DialectRegistry &registry) {
  registry.insert<TileDialect, MachineDialect, NVIDIADialect>();
  registry.insert<arith::ArithDialect, cf::ControlFlowDialect,
                  emitc::EmitCDialect, func::FuncDialect, gpu::GPUDialect,
                  LLVM::LLVMDialect, math::MathDialect, memref::MemRefDialect,
                  NVVM::NVVMDialect, scf::SCFDialect, vector::VectorDialect>();
  registry
      .insert<affine::AffineDialect, bufferization::BufferizationDialect,
              complex::ComplexDialect, index::IndexDialect,
              linalg::LinalgDialect, tensor::TensorDialect, ub::UBDialect>();
  func::registerInlinerExtension(registry);
  registerLLVMTranslations(registry);
}

void tile::registerPasses() {
  registerTransformsPasses();
  arith::registerArithIntRangeOptsPass();
  registerPass([] { return createLowerPass(LowerOptions()); });
  registerTileLinalgPasses();
  registerTileChecksPasses();
  registerTileTransformsPasses();
  registerTileHostPasses();
  registerTileNumericsPasses();
  registerTileCPUPasses();
  registerTileGPUPasses();
  registerTileConversionPasses();
  registerTileAnalysisPasses();
  static const PassPipelineRegistration<LowerOptions> map(
      "tile-map", "The part of --tile-lower that comes before the back end",
      buildMappingPipeline);
  static const PassPipelineRegistration<> numerics(
      "tile-lower-numerics", "Spell out the arithmetic that the target lacks",
      buildNumericsPipeline);
}
