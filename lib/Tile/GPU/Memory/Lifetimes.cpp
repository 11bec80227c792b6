//===- Lifetimes.cpp - When shared tiles are alive ------------------------===//

#include "Memory/Lifetimes.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Partitions.h"

using namespace mlir;
using namespace mlir::tile;

void Lifetimes::number(Operation *op, unsigned &next) {
  unsigned first = next++;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      number(&inner, next);
  spans[op] = {first, next - 1};
}

Lifetimes::Lifetimes(KernelOp kernel) {
  unsigned next = 0;
  number(kernel, next);
  Partitions partitions(kernel);
  for (const Access &access : getAccesses(kernel)) {
    if (getScope(access.storage) != Scope::Shared)
      continue;
    auto tile = access.storage.getDefiningOp<AllocOp>();
    // A loop around a use may come back to it.
    Operation *user = tile->getBlock()->findAncestorOpInBlock(*access.op);
    for (Operation *outer = user; outer != kernel; outer = outer->getParentOp())
      if (partitions.diverges(outer))
        user = outer;
    Span span = getSpan(user);
    auto [life, isNew] = lives.try_emplace(tile, span);
    life->second = {std::min(life->second.first, span.first),
                    std::max(life->second.last, span.last)};
    if (isNew)
      tiles.push_back(tile);
  }
}
