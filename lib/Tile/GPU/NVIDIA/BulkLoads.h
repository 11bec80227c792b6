//===- BulkLoads.h - Bulk loads on memory barriers --------------*- C++ -*-===//
//
// What the lowerings of bulk loads share, inside and outside rings.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_NVIDIA_BULKLOADS_H
#define TILE_LIB_GPU_NVIDIA_BULKLOADS_H

#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The outermost loop around `op` in its kernel, or else `op`. What is set up
/// before it is set up once.
Operation *findOutermostLoop(Operation *op);

/// Makes each `bulk_copy` under `ops`, which are consecutive and run by one
/// thread, a load on `barriers[index]`. That thread then arrives once, so the
/// phase ends when all the loads that it has started are complete.
void startBulkLoads(ArrayRef<Operation *> ops, Value barriers, Value index);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_BULKLOADS_H
