//===- Attributes.h - NVIDIA's tensor-core instructions ---------*- C++ -*-===//

#ifndef TILE_GPU_NVIDIA_IR_ATTRIBUTES_H
#define TILE_GPU_NVIDIA_IR_ATTRIBUTES_H

#include "Tile/IR/MMA.h"

#define GET_ATTRDEF_CLASSES
#include "Tile/GPU/NVIDIA/IR/Attributes.h.inc"

#endif // TILE_GPU_NVIDIA_IR_ATTRIBUTES_H
