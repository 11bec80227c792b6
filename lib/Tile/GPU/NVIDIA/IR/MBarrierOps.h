//===- MBarrierOps.h - Instructions of the author's barriers ----*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_IR_MBARRIEROPS_H
#define TILE_LIB_GPU_NVIDIA_IR_MBARRIEROPS_H

#include "Tile/GPU/NVIDIA/IR/Ops.h"

namespace mlir::tile::ptx {

std::optional<Instruction> describe(PhaseArriveOp op);
std::optional<Instruction> describe(PhaseWaitOp op);

} // namespace mlir::tile::ptx

#endif // TILE_LIB_GPU_NVIDIA_IR_MBARRIEROPS_H
