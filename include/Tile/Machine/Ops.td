//===- Ops.td - The ops that lowering leaves ---------------*- tablegen -*-===//

#ifndef TILE_MACHINE_OPS_TD
#define TILE_MACHINE_OPS_TD

include "Tile/IR/Attributes.td"
include "Tile/IR/Interfaces.td"
include "Tile/IR/Types.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Machine_Dialect : Dialect {
  let name = "tile_machine";
  let cppNamespace = "::mlir::tile";
  let summary = "What lowering leaves for the back ends, on any target";
  let description = [{
    Flat accesses to memory, and the host's checks and launches. Authors do not
    write these ops, and they may change in any release.
  }];
  let dependentDialects = ["::mlir::tile::TileDialect"];
}

class Machine_Op<string mnemonic, list<Trait> traits = []>
    : Op<Machine_Dialect, mnemonic, traits>;

include "Tile/Machine/MachineOps.td"
include "Tile/Machine/AtomicOps.td"
include "Tile/Machine/PipelineOps.td"
include "Tile/Machine/GemmOps.td"
include "Tile/Machine/ScheduleOps.td"
include "Tile/Machine/HostOps.td"

#endif // TILE_MACHINE_OPS_TD
