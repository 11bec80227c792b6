//===- Branches.h - Repeat an op's conditions in another loop ---*- C++ -*-===//

#ifndef TILE_LIB_GPU_DISTRIBUTE_BRANCHES_H
#define TILE_LIB_GPU_DISTRIBUTE_BRANCHES_H

#include "Tile/Utils/Recompute.h"

namespace mlir::tile {

/// Whether only branches stand between `loop` and `op`, with conditions that
/// are `isRepeatable`.
bool canRepeatBranches(Operation *op, ParallelOp loop,
                       function_ref<bool(Value)> isRepeatable);

/// Repeats the branches between `loop` and `op`, and inserts inside them.
void repeatBranches(KernelBuilder &b, Operation *op, ParallelOp loop,
                    IRMapping &mapping);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_BRANCHES_H
