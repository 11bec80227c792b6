//===- Ops.td - Operations of the tile dialect -------------*- tablegen -*-===//

#ifndef TILE_IR_OPS_TD
#define TILE_IR_OPS_TD

include "Tile/IR/Attributes.td"
include "Tile/IR/Interfaces.td"
include "Tile/IR/OpLayouts.td"
include "Tile/IR/Types.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/LoopLikeInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

include "Tile/IR/ControlOps.td"
include "Tile/IR/BufferOps.td"
include "Tile/IR/CollectiveOps.td"
include "Tile/IR/HardwareOps.td"
include "Tile/IR/IntrinsicOps.td"
include "Tile/IR/ReductionOps.td"
include "Tile/IR/RunTimeBufferOps.td"
include "Tile/IR/ScalarOps.td"
include "Tile/IR/ThreadMapOps.td"
include "Tile/IR/ThreadOps.td"
include "Tile/IR/VoteOps.td"

#endif // TILE_IR_OPS_TD
