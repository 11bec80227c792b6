//===- SourceOpInterface.td - Another compiler's op in C ---*- tablegen -*-===//

#ifndef TILE_TARGET_SOURCEOPINTERFACE_TD
#define TILE_TARGET_SOURCEOPINTERFACE_TD

include "mlir/IR/OpBase.td"

def Tile_SourceOpInterface : OpInterface<"SourceOpInterface"> {
  let cppNamespace = "::mlir::tile";
  let description = [{
    An op without regions that translates itself to C or CUDA. For those targets
    `--tile-check-mapped` accepts it, and `--tile-convert-to-emitc` asks it before
    it tries a translation of its own. Attach it as an external model to an op
    that is not yours.
  }];
  let methods = [
    InterfaceMethod<"Whether it translates itself to CUDA, or else to C.",
                    "bool", "hasSource", (ins "bool":$isDevice)>,
    InterfaceMethod<"Builds its emitc, and binds each of its results.",
                    "::llvm::LogicalResult", "emitSource",
                    (ins "::mlir::tile::SourceBuilder &":$builder)>,
  ];
}

#endif // TILE_TARGET_SOURCEOPINTERFACE_TD
