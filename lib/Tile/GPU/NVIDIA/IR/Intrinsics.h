//===- Intrinsics.h - The instructions behind CUDA's intrinsics -*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_IR_INTRINSICS_H
#define TILE_LIB_GPU_NVIDIA_IR_INTRINSICS_H

#include "Tile/GPU/NVIDIA/IR/PTX.h"
#include "Tile/IR/Ops.h"

namespace mlir::tile::ptx {

std::optional<Instruction> describe(IEEEOp op);
std::optional<Instruction> describe(MemoryFenceOp op);

} // namespace mlir::tile::ptx

#endif // TILE_LIB_GPU_NVIDIA_IR_INTRINSICS_H
