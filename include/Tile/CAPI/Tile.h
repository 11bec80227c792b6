//===- Tile.h - Tile for users of MLIR's C API --------------------*- C -*-===//
//
// A function that fails reports why through the context's diagnostic handlers.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_CAPI_TILE_H
#define TILE_CAPI_TILE_H

#include "mlir-c/IR.h"
#include "mlir-c/Pass.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/// Adds linalg, and every dialect that tile IR may hold at any stage.
MLIR_CAPI_EXPORTED void mlirTileRegisterDialects(MlirDialectRegistry registry);

/// Lets `mlirParsePassPipeline` name Tile's passes.
MLIR_CAPI_EXPORTED void mlirTileRegisterPasses(void);

/// Adds `--convert-linalg-to-tile` to a pass manager of modules.
MLIR_CAPI_EXPORTED void mlirTileAddLinalgConversion(MlirOpPassManager pm);

/// Adds `--tile-lower` with these options. `arch` and `cpu` may be empty.
MLIR_CAPI_EXPORTED void mlirTileAddLowering(MlirOpPassManager pm,
                                            MlirStringRef target,
                                            MlirStringRef arch,
                                            MlirStringRef cpu);

/// The same for `cuda` or `nvvm`, without the features of sm_90a that `disable`
/// names, with commas between them.
MLIR_CAPI_EXPORTED void mlirTileAddGPULowering(MlirOpPassManager pm,
                                               MlirStringRef target,
                                               MlirStringRef arch,
                                               MlirStringRef disable);

/// Prints a lowered module's kernels as its target has them: C, CUDA, LLVM IR
/// or PTX.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirTilePrintKernels(
    MlirModule module, MlirStringCallback callback, void *userData);

/// Prints, as C, the entries of a module lowered for `c` or `cuda`.
MLIR_CAPI_EXPORTED MlirLogicalResult mlirTilePrintHost(
    MlirModule module, MlirStringCallback callback, void *userData);

#ifdef __cplusplus
}
#endif

#endif // TILE_CAPI_TILE_H
