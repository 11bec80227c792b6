//===- Ops.h - NVIDIA's hardware ops ----------------------------*- C++ -*-===//

#ifndef TILE_GPU_NVIDIA_IR_OPS_H
#define TILE_GPU_NVIDIA_IR_OPS_H

#include "Tile/GPU/NVIDIA/IR/Attributes.h"
#include "Tile/GPU/NVIDIA/IR/PTX.h"
#include "Tile/IR/Ops.h"

#include "Tile/GPU/NVIDIA/IR/Dialect.h.inc"
#include "Tile/GPU/NVIDIA/IR/Interfaces.h.inc"

#define GET_OP_CLASSES
#include "Tile/GPU/NVIDIA/IR/Ops.h.inc"

#endif // TILE_GPU_NVIDIA_IR_OPS_H
