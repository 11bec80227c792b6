//===- Lifetimes.cpp - When shared tiles are alive ------------------------===//

#include "Memory/Lifetimes.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Roles.h"

using namespace mlir;
using namespace mlir::tile;

Operation *tile::findLoopOfUse(Operation *op, AllocOp tile) {
  for (Operation *outer = op; outer != tile->getParentOp();
       outer = outer->getParentOp())
    if (isa<LoopLikeOpInterface>(outer))
      op = outer;
  return op;
}

void Lifetimes::number(Operation *op, unsigned &next) {
  unsigned first = next++;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      number(&inner, next);
  spans[op] = {first, next - 1};
}

/// The last of the partitions that stand in a row from `op` on, forwards or
/// backwards, and that have no warp in common with it.
static Operation *findFarthestPeer(Operation *op, bool isForwards) {
  auto own = dyn_cast<PartitionOp>(op);
  Operation *farthest = op;
  while (own && (op = isForwards ? op->getNextNode() : op->getPrevNode())) {
    auto other = dyn_cast<PartitionOp>(op);
    if (other &&
        (other.getEnd() <= own.getFirst() || own.getEnd() <= other.getFirst()))
      farthest = op;
    else if (!isa<AllocOp>(op) && !isMemoryEffectFree(op))
      break;
  }
  return farthest;
}

Lifetimes::Lifetimes(KernelOp kernel) {
  unsigned next = 0;
  number(kernel, next);
  Partitions partitions(kernel);
  Signals signals(kernel);
  // The bytes of a memory barrier may hold nothing else until it is
  // invalidated, which none is.
  kernel.walk([&](MBarrierInitOp init) {
    auto tile = getStorage(init.getBarriers()).getDefiningOp<AllocOp>();
    if (tile && lives.try_emplace(tile, getSpan(kernel)).second)
      tiles.push_back(tile);
  });
  for (const Access &access : getAccesses(kernel)) {
    if (getScope(access.storage) != Scope::Shared)
      continue;
    auto tile = access.storage.getDefiningOp<AllocOp>();
    // A loop around a use may come back to it.
    Operation *user = tile->getBlock()->findAncestorOpInBlock(*access.op);
    // A producer stands before its consumer, so a ring's tiles live from the
    // kernel's start. Its copies are complete after the consumer's last use.
    if (isRole(user))
      user = findLoopOfUse(access.op, tile);
    for (Operation *outer = user; outer != kernel; outer = outer->getParentOp())
      if (!isRole(outer) &&
          (isa<PartitionOp>(outer) || partitions.diverges(outer)))
        user = outer;
    // Partitions side by side could share bytes only by taking turns, and
    // those that signal each other cannot take turns.
    Span span{getSpan(findFarthestPeer(user, /*isForwards=*/false)).first,
              getSpan(findFarthestPeer(user, /*isForwards=*/true)).last};
    if (const Handoff *handoff = signals.findHandoff(access.op))
      span = {std::min(span.first, getSpan(handoff->first).first),
              std::max(span.last, getSpan(handoff->last).last)};
    auto [life, isNew] = lives.try_emplace(tile, span);
    life->second = {std::min(life->second.first, span.first),
                    std::max(life->second.last, span.last)};
    if (isNew)
      tiles.push_back(tile);
  }
  // No use shows when the copies to a stage that is never read are complete.
  for (auto role : kernel.getBody()->getOps<PartitionOp>())
    for (Span &life : llvm::make_second_range(lives))
      if (isProducerRole(role) && life.overlaps(getSpan(role)) &&
          life.last <= getSpan(role).last)
        life = getSpan(kernel);
}
