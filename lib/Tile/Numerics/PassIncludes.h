//===- PassIncludes.h - What every pass here includes -----------*- C++ -*-===//

#ifndef TILE_NUMERICS_PASSINCLUDES_H
#define TILE_NUMERICS_PASSINCLUDES_H

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Ops.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Numerics/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#endif // TILE_NUMERICS_PASSINCLUDES_H
