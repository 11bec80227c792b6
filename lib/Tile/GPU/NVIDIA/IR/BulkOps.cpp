//===- BulkOps.cpp - Copies by the copy engine ----------------------------===//

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifySides(Operation *op, Value slice, Value tile) {
  if (getScope(slice) != Scope::Global || getScope(tile) != Scope::Shared)
    return op->emitOpError("expects to copy ")
           << (isa<BulkLoadOp>(op) ? "from a tensor to a shared tile"
                                   : "from a shared tile to a tensor");
  auto outside = cast<ShapedType>(slice.getType());
  auto inside = cast<ShapedType>(tile.getType());
  if (!inside.hasStaticShape() || outside.getShape() != inside.getShape() ||
      outside.getElementType() != inside.getElementType())
    return op->emitOpError(
               "expects one static shape and element type, but got ")
           << outside << " and " << inside;
  return success();
}

static LogicalResult verifyBarriers(Operation *op, MemRefType barriers) {
  if (getScope(barriers) == Scope::Shared && barriers.getRank() == 1 &&
      barriers.getElementType().isInteger(64))
    return success();
  return op->emitOpError("expects a shared row of i64 barriers, but got ")
         << barriers;
}

/// Work that each of the partition's threads waits for by itself.
static Synchronization startForAll() {
  return {Peers::Block, /*isRendezvous=*/false, /*ordersMemory=*/false,
          Asynchrony::Starts};
}

LogicalResult BulkLoadOp::verify() {
  return success(succeeded(verifySides(*this, getSource(), getDest())) &&
                 succeeded(verifyBarriers(*this, getBarriers().getType())));
}

Synchronization BulkLoadOp::getSynchronization() { return startForAll(); }

LogicalResult BulkStoreOp::verify() {
  return verifySides(*this, getDest(), getSource());
}

Synchronization BulkStoreOp::getSynchronization() {
  return Synchronization::start();
}
