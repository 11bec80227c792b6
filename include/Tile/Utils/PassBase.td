//===- PassBase.td - What Tile's passes share --------------*- tablegen -*-===//

#ifndef TILE_UTILS_PASSBASE_TD
#define TILE_UTILS_PASSBASE_TD

include "mlir/Pass/PassBase.td"

// Rewrites the programs of a module, and leaves its other functions alone.
class Tile_Pass<string flag, list<string> moreDialects = []>
    : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tile::TileDialect",
    "::mlir::tile::MachineDialect", "::mlir::vector::VectorDialect",
  ] # moreDialects;
}

#endif // TILE_UTILS_PASSBASE_TD
