//===- ConvertToEmitC.cpp - The back end for C and CUDA -------------------===//
//
// Before: mapped IR, as docs/mapped-ir.md lists it.
//   %x = tile_machine.read %X[%i : i32] : memref<64xf32> -> vector<4xf32>
// After: emitc, after a prelude of the typedefs and helpers that it uses.
//   %at = emitc.address_of %element
//   %x = emitc.call_opaque "load_float32x4"(%at) {c.reads}
//
// A `gpu.module` becomes an `emitc.file`. On failure the module is unchanged.
//
//===----------------------------------------------------------------------===//

#include "File.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Target/SourceSyntax.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTOEMITC
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct ConvertToEmitCPass : tile::impl::ConvertToEmitCBase<ConvertToEmitCPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (module->hasAttr(syntax::attr::converted))
      return;

    Block output;
    if (failed(source::File(module).convert(output)))
      return signalPassFailure();
    OpBuilder builder(&getContext());
    builder.setInsertionPointToEnd(&output);
    for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
      auto file =
          emitc::FileOp::create(builder, kernels.getLoc(), kernels.getName());
      if (failed(source::File(kernels).convert(file.getBodyRegion().front())))
        return signalPassFailure();
    }

    Block *body = module.getBody();
    body->clear();
    body->getOperations().splice(body->end(), output.getOperations());
    module->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());
    module->setAttr(syntax::attr::converted, builder.getUnitAttr());
  }
};

} // namespace
