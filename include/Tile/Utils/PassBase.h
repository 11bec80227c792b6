//===- PassBase.h - The dialects that Tile's passes create ------*- C++ -*-===//

#ifndef TILE_UTILS_PASSBASE_H
#define TILE_UTILS_PASSBASE_H

#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

#endif // TILE_UTILS_PASSBASE_H
