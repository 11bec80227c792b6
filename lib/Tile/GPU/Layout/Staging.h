//===- Staging.h - Work on a copy of a tile ---------------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_LAYOUT_STAGING_H
#define TILE_LIB_GPU_LAYOUT_STAGING_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// A parallel loop that copies between regions of one static shape.
ParallelOp buildCopy(KernelBuilder &b, Value source, Value dest);

/// Allocates a tile like `region` before `anchor`, and copies `region` into it
/// unless `anchor` always clears it. With `copyBack`, copies it back after
/// `anchor`.
Value stage(Operation *anchor, Value region, Type element, Scope scope,
            bool copyBack);

/// Makes an op work on a staged copy of one of its operands.
void stageOperand(OpOperand &operand, Type element, Scope scope);

/// Changes the scope of a tile and of its views.
void setScope(Value tile, Scope scope);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_STAGING_H
