//===- ForwardStores.cpp - Reuse what an iteration has just stored --------===//
//
// Before:                         After:
//   M[i] = %m                       M[i] = %m
//   P[i] -= M[i]                    P[i] -= %m
//
// A store that its own iteration reads back cannot be gathered with its
// neighbours into a wide one, and the read cannot be issued early. A second
// load of one element goes the same way.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FORWARDSTORES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Replaces `load` by what `earlier` stored in its element, or loaded from it.
static void forward(AccessOpInterface earlier, LoadOp load) {
  auto store = dyn_cast<StoreOp>(*earlier);
  Value value = store ? store.getValue() : earlier->getResult(0);
  // Outside its tensor the store was dropped, and the load gives zero.
  if (store && !load.getInBounds()) {
    IndexAnalysis analysis;
    KernelBuilder b(load);
    for (Value isInside : buildBoundsChecks(analysis, load))
      value = b.select(isInside, value, b.constant(value.getType(), 0));
  }
  load.replaceAllUsesWith(value);
  load.erase();
}

static void forwardStores(Block *block) {
  SmallVector<AccessOpInterface> known;
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    SmallVector<Access> accesses = getAccesses(&op);
    llvm::erase_if(known, [&](AccessOpInterface earlier) {
      return llvm::any_of(accesses, [&](const Access &access) {
        return access.writes &&
               mayAlias(access.storage, getStorage(earlier.getBuffer()));
      });
    });
    for (const Access &access : accesses) {
      if (!isa<LoadOp, StoreOp>(access.op) ||
          getScope(access.storage) != Scope::Global ||
          llvm::is_contained(getSizes(access.region), OpFoldResult()))
        continue;
      auto *same = llvm::find_if(known, [&](AccessOpInterface earlier) {
        return earlier.getBuffer() == access.region &&
               llvm::equal(earlier.getIndices(),
                           access.getElement().getIndices());
      });
      if (same != known.end())
        forward(*same, cast<LoadOp>(access.op));
      else if (access.op == &op)
        known.push_back(access.getElement());
    }
  }
}

namespace {

struct ForwardStoresPass : tile::impl::ForwardStoresBase<ForwardStoresPass> {
  void runOnOperation() override {
    for (ParallelOp loop : getOutermostLoops(getOperation()))
      if (!ordersMemory(loop))
        loop.walk(forwardStores);
  }
};

} // namespace
