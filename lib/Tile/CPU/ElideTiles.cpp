//===- ElideTiles.cpp - Remove traffic to tiles, and tiles ----------------===//
//
// Runs once a block has one thread. A load takes the value just stored; a store
// that is overwritten, or never read, goes; and a tile that one loop uses a row
// at a time shrinks to that row.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Recompute.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ELIDETILES
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isSameElement(StoreOp store, AccessOpInterface other) {
  return other && other.getBuffer() == store.getBuffer() &&
         llvm::equal(other.getIndices(), store.getIndices());
}

static void forwardInBlock(Block &block) {
  struct Known {
    StoreOp store;
    bool isRead = false;
  };
  // The last store to each tile.
  DenseMap<Value, Known> latest;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    SmallVector<Access> accesses = getAccesses(&op);
    auto store = dyn_cast<StoreOp>(op);
    if (store && getScope(store.getBuffer()) != Scope::Global) {
      Known &known = latest[accesses[0].storage];
      if (known.store && !known.isRead && isSameElement(known.store, store))
        known.store.erase();
      known = {store};
      continue;
    }
    for (const Access &access : accesses)
      if (access.writes)
        latest.erase(access.storage);
    for (const Access &access : accesses) {
      auto known = latest.find(access.storage);
      if (known == latest.end())
        continue;
      if (!isSameElement(known->second.store, access.getElement())) {
        known->second.isRead = true;
        continue;
      }
      access.op->getResult(0).replaceAllUsesWith(
          known->second.store.getValue());
      access.op->erase();
    }
  }
}

static bool eraseUnreadTiles(KernelOp kernel) {
  bool changed = false;
  for (AllocOp alloc : collect<AllocOp>(kernel)) {
    if (!llvm::all_of(alloc->getUsers(), llvm::IsaPred<StoreOp>))
      continue;
    for (Operation *store : llvm::make_early_inc_range(alloc->getUsers()))
      store->erase();
    changed = true;
  }
  eraseDeadOps(kernel);
  return changed;
}

/// Erases the stores of a last loop over a tile that nothing after them reads.
static void eraseLastStores(AllocOp alloc) {
  if (!isa<KernelOp, ParallelOp>(alloc->getParentOp()) ||
      !llvm::all_of(alloc->getUsers(), llvm::IsaPred<AccessOpInterface>))
    return;
  auto isAfter = [](Operation *user, Operation *op) {
    Operation *peer = op->getBlock()->findAncestorOpInBlock(*user);
    return peer && op->isBeforeInBlock(peer);
  };
  for (Operation *store : llvm::to_vector(alloc->getUsers())) {
    auto loop = dyn_cast<ParallelOp>(store->getParentOp());
    if (isa<StoreOp>(store) && loop && loop->getBlock() == alloc->getBlock() &&
        llvm::none_of(alloc->getUsers(), [&](Operation *user) {
          return isAfter(user, store) || isAfter(user, loop);
        }))
      store->erase();
  }
}

static void shrinkToRow(AllocOp alloc) {
  if (alloc.use_empty() || alloc.getType().getRank() == 0)
    return;
  auto loop = dyn_cast_if_present<ParallelOp>(
      alloc->getBlock()->findAncestorOpInBlock(**alloc->user_begin()));
  if (!loop || loop.getCoordinates().size() != 1 ||
      collect<ParallelOp>(loop).size() == 1 ||
      !llvm::all_of(alloc->getUsers(), [&](Operation *user) {
        auto access = dyn_cast<AccessOpInterface>(user);
        return access && access.getIndices()[0] == loop.getCoordinates()[0];
      }))
    return;
  MemRefType type = alloc.getType();
  alloc.getResult().setType(getTileType(type.getShape().drop_front(),
                                        type.getElementType(), getScope(type)));
  alloc.removeLayoutAttr();
  for (Operation *user : llvm::to_vector(alloc->getUsers()))
    cast<AccessOpInterface>(user).getIndicesMutable().erase(0);
  alloc->moveBefore(loop.getBody(), loop.getBody()->begin());
}

namespace {

struct ElideTilesPass : tile::impl::ElideTilesBase<ElideTilesPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (hasRendezvous(kernel) || contains(kernel, llvm::IsaPred<LeaveOp>))
        continue;
      kernel.walk([](Block *block) { forwardInBlock(*block); });
      while (eraseUnreadTiles(kernel)) {
      }
      for (AllocOp alloc : collect<AllocOp>(kernel)) {
        shrinkToRow(alloc);
        eraseLastStores(alloc);
      }
    }
  }
};

} // namespace
