//===- ScheduleOps.cpp - Ops that only decide when ------------------------===//

#include "Tile/GPU/NVIDIA/IR/Ops.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::ptx;

Synchronization TurnOp::getSynchronization() {
  return {Peers::Block, /*isRendezvous=*/false, /*ordersMemory=*/true};
}

/// Inline PTX, so that it keeps its place among the `wgmma`s around it.
std::optional<Instruction> TurnOp::getInstruction() {
  return Instruction(getPass() ? "pass_turn" : "take_turn",
                     getPass() ? "bar.arrive $id, 256;" : "bar.sync $id, 256;")
      .add("id", Input{getId()});
}

std::optional<Instruction> ScheduleFenceOp::getInstruction() {
  return Instruction("schedule_fence", "pmevent 0;");
}
