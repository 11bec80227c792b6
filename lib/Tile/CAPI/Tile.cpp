//===- Tile.cpp - Tile for users of MLIR's C API --------------------------===//

#include "Tile/CAPI/Tile.h"
#include "Tile/Linalg/Passes.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Target/LLVM.h"
#include "Tile/Target/Source.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Utils.h"

using namespace mlir::tile;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Tile, tile, TileDialect)

void mlirTileRegisterDialects(MlirDialectRegistry registry) {
  registerDialects(*unwrap(registry));
}

void mlirTileRegisterPasses() { registerPasses(); }

void mlirTileAddLinalgConversion(MlirOpPassManager pm) {
  unwrap(pm)->addPass(createConvertLinalgToTile());
}

void mlirTileAddLowering(MlirOpPassManager pm, MlirStringRef target,
                         MlirStringRef arch, MlirStringRef cpu) {
  LowerOptions options;
  options.target = unwrap(target).str();
  options.arch = unwrap(arch).str();
  options.cpu = unwrap(cpu).str();
  buildLowerPipeline(*unwrap(pm), options);
}

void mlirTileAddGPULowering(MlirOpPassManager pm, MlirStringRef target,
                            MlirStringRef arch, MlirStringRef disable) {
  LowerOptions options;
  options.target = unwrap(target).str();
  options.arch = unwrap(arch).str();
  options.disable = unwrap(disable).str();
  buildLowerPipeline(*unwrap(pm), options);
}

MlirLogicalResult mlirTilePrintKernels(MlirModule module,
                                       MlirStringCallback callback,
                                       void *userData) {
  mlir::detail::CallbackOstream os(callback, userData);
  mlir::ModuleOp lowered = findLowered(unwrap(module));
  TargetKind kind = TargetAttr::lookup(lowered).getKind();
  if (kind == TargetKind::LLVM)
    return wrap(printLLVMIR(lowered, os));
  return wrap(kind == TargetKind::NVVM ? printPTX(lowered, os)
                                       : printSource(lowered, os));
}

MlirLogicalResult mlirTilePrintHost(MlirModule module,
                                    MlirStringCallback callback,
                                    void *userData) {
  mlir::detail::CallbackOstream os(callback, userData);
  return wrap(printSource(findLowered(unwrap(module)), os, {SourcePart::Host}));
}
