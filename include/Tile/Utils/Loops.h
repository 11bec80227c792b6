//===- Loops.h - Reshape loops ----------------------------------*- C++ -*-===//

#ifndef TILE_UTILS_LOOPS_H
#define TILE_UTILS_LOOPS_H

#include "Tile/IR/Ops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// The parallel loops under `root` that are inside no other.
SmallVector<ParallelOp> getOutermostLoops(Operation *root);

/// Joins `loop` with the parallel loops that end its body, where it can, and
/// makes any others inside it serial. Returns the one loop that is left.
ParallelOp flattenNest(ParallelOp loop);

/// Moves out of `loop` what is the same in each of its iterations, reads
/// included.
void hoistInvariants(ParallelOp loop);

/// Splits `loop` in two: the other dimensions, around a loop over `dims`.
/// Returns the inner one.
ParallelOp sinkDimensions(ParallelOp loop, ArrayRef<unsigned> dims);

/// Replaces a `tile.parallel` with serial loops, the last dimension innermost.
/// Returns the innermost.
scf::ForOp serialize(ParallelOp loop);
scf::ForOp serialize(PipelinedOp loop);

/// Rewrites a loop that carries no values, keeping its counter in a variable.
scf::WhileOp rewriteAsWhile(scf::ForOp loop);

} // namespace mlir::tile

#endif // TILE_UTILS_LOOPS_H
