//===- GemmOps.cpp - GEMMs in flight --------------------------------------===//

#include "Tile/IR/Buffers.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult GemmWaitOp::verify() {
  for (Value tile : getTiles())
    if (getScope(tile) != Scope::Shared &&
        (getScope(tile) != Scope::Fragment || getStorage(tile) != tile))
      return emitOpError("expects whole fragments and regions of shared tiles");
  return success();
}

void GemmWaitOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Write::get(), OutsideMemory::get());
  for (OpOperand &tile : getTilesMutable()) {
    effects.emplace_back(MemoryEffects::Read::get(), &tile);
    if (getScope(tile.get()) == Scope::Fragment)
      effects.emplace_back(MemoryEffects::Write::get(), &tile);
  }
}
