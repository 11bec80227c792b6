//===- Synchronization.cpp - What an op orders or waits for ---------------===//

#include "Tile/IR/Synchronization.h"
#include "Tile/IR/Ops.h"
#include "Tile/IR/Walk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isArithOp(Operation *op) {
  return isa_and_present<arith::ArithDialect>(op->getDialect());
}

bool tile::mayTouchAnything(Operation *op) {
  if (isArithOp(op) || isa<LoadOp, StoreOp>(op))
    return false;
  auto declared = dyn_cast<MemoryEffectOpInterface>(op);
  if (!declared)
    return !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
           !isa<SynchronizationOpInterface>(op);
  SmallVector<MemoryEffects::EffectInstance> effects;
  declared.getEffects(effects);
  return llvm::any_of(effects, [](const MemoryEffects::EffectInstance &effect) {
    return !effect.getValue() &&
           isa<MemoryEffects::Read, MemoryEffects::Write>(effect.getEffect()) &&
           isa<SideEffects::DefaultResource>(effect.getResource());
  });
}

Synchronization tile::getSynchronization(Operation *op) {
  if (isArithOp(op))
    return {};
  if (auto declared = dyn_cast<SynchronizationOpInterface>(op))
    return declared.getSynchronization();
  return mayTouchAnything(op) ? Synchronization::barrier(Peers::Chosen)
                              : Synchronization();
}

bool tile::isBlockBarrier(Operation *op) {
  Synchronization sync = getSynchronization(op);
  return sync.peers == Peers::Block && sync.isRendezvous && sync.ordersMemory;
}

bool tile::hasRendezvous(Operation *root) {
  return contains(
      root, [](Operation *op) { return getSynchronization(op).isRendezvous; });
}

bool tile::ordersMemory(Operation *root) {
  return contains(
      root, [](Operation *op) { return getSynchronization(op).ordersMemory; });
}

bool tile::signalsOthers(Operation *root) {
  return contains(root, [](Operation *op) {
    return getSynchronization(op).peers == Peers::Chosen;
  });
}
