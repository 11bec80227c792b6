//===- LaneRemarks.h - How wide each loop is, and why -----------*- C++ -*-===//

#ifndef TILE_LIB_CPU_VECTORIZE_LANEREMARKS_H
#define TILE_LIB_CPU_VECTORIZE_LANEREMARKS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Both do nothing unless remarks are wanted.
void reportVectorLoop(ParallelOp loop, unsigned dim, int64_t width);
void reportScalarLoop(ParallelOp loop);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_VECTORIZE_LANEREMARKS_H
