//===- WideAccesses.h - Rewrite a short loop's accesses ---------*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_WIDEACCESSES_H
#define TILE_LIB_GPU_MEMORY_WIDEACCESSES_H

#include "Memory/VectorLoop.h"
#include "Tile/Machine/Ops.h"

namespace mlir::tile {

/// Whether `contiguous` holds both sides of `copy`, and whole vectors can go
/// from one to the other.
bool canCopyVectors(const VectorLoop &nest, CopyElementOp copy,
                    ArrayRef<ContiguousAccess> contiguous);

/// Makes each of `contiguous` wide. They must be aligned and have no edges, and
/// `canCopyVectors` must hold for each copy among them.
void emitWideAccesses(VectorLoop &nest, ArrayRef<ContiguousAccess> contiguous);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_WIDEACCESSES_H
