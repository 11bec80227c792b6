//===- Producers.h - The copies that can run ahead --------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_PIPELINE_PRODUCERS_H
#define TILE_LIB_GPU_PIPELINE_PRODUCERS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Whether a loop around `op` asks for stages.
bool isInPipeline(Operation *op);

/// The shared tile that `loop` writes, if its effects show that it does nothing
/// else.
AllocOp getOnlyWrittenTile(ParallelOp loop);

/// A loop of element copies, or a bulk copy, that fills a tile which lives for
/// one trip.
struct Producer {
  Operation *copy;
  AllocOp tile;
  /// The branches between the pipelined loop and the copy, outermost first.
  SmallVector<std::pair<Value, bool>> conditions;
};

/// The producers whose work for a later trip of `loop` can be done in an
/// earlier one. Each other such copy gets a remark that says why not.
SmallVector<Producer> findProducers(PipelinedOp loop);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_PIPELINE_PRODUCERS_H
