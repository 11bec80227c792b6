//===- Ops.h - The ops that lowering leaves ---------------------*- C++ -*-===//

#ifndef TILE_MACHINE_OPS_H
#define TILE_MACHINE_OPS_H

#include "Tile/IR/Ops.h"

#include "Tile/Machine/Dialect.h.inc"

#define GET_OP_CLASSES
#include "Tile/Machine/Ops.h.inc"

#endif // TILE_MACHINE_OPS_H
