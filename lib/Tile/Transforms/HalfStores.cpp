//===- HalfStores.cpp - Prepare the stores of half a byte -----------------===//

#include "HalfStores.h"
#include "Tile/Analysis/Hazards.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

/// The accesses under `root` that will become atomics on half a byte.
static SmallVector<Access> getHalfStores(Operation *root,
                                         const SubByteStorage &storage,
                                         const StorePairs &pairs) {
  DenseSet<Operation *> paired;
  for (auto [low, high] : pairs)
    paired.insert_range(std::array<Operation *, 2>{low, high});
  return llvm::filter_to_vector(getAccesses(root), [&](const Access &access) {
    return isa<StoreOp>(access.op) && storage.isPacked(access.region) &&
           !paired.contains(access.op);
  });
}

/// Whether the first access to `tile` always happens, and sets all of it.
static bool startsSet(AllocOp tile) {
  SmallVector<Access> accesses = getAccesses(tile->getParentOp());
  const Access &first = *llvm::find_if(
      accesses, [&](const Access &access) { return access.storage == tile; });
  return isa<CopyOp, FillOp>(first.op) && first.writes &&
         isa<MemRefType>(first.region.getType()) &&
         first.op->getBlock() == tile->getBlock();
}

void tile::zeroBeforeHalfStores(func::FuncOp program,
                                const SubByteStorage &storage,
                                const StorePairs &pairs) {
  DenseSet<Value> seen;
  for (const Access &store : getHalfStores(program, storage, pairs)) {
    auto tile = store.storage.getDefiningOp<AllocOp>();
    if (!tile || !seen.insert(tile).second || startsSet(tile))
      continue;
    KernelBuilder b(tile);
    b.setInsertionPointAfter(tile);
    FillOp::create(b, tile, b.constant(getValueType(tile.getType()), 0));
  }
}

/// Whether `later` may overwrite what another thread wrote by `earlier`: before
/// it in the text, or on an earlier trip of a loop around both.
static bool mayOverwrite(Hazards &hazards, const Access &earlier,
                         const Access &later) {
  if (&earlier < &later && hazards.isHazard({earlier}, later))
    return true;
  for (auto loop = later.op->getParentOfType<LoopLikeOpInterface>(); loop;
       loop = loop->getParentOfType<LoopLikeOpInterface>())
    if (!isa<KernelOp>(*loop) && loop->isAncestor(earlier.op) &&
        hazards.isHazard({earlier, loop}, later))
      return true;
  return false;
}

static void storeOnlyIfChanged(StoreOp store) {
  KernelBuilder b(store);
  auto getBits = [&](Value value) {
    return b.createOrFold<arith::BitcastOp>(b.getI4Type(), value);
  };
  Value old = getBits(b.load(store.getBuffer(), store.getIndices()));
  guard(store, b.compare(KernelBuilder::Predicate::ne, old,
                         getBits(store.getValue())));
}

void tile::orderHalfStores(KernelOp kernel, const SubByteStorage &storage,
                           const StorePairs &pairs) {
  SmallVector<Access> stores = getHalfStores(kernel, storage, pairs);
  llvm::erase_if(stores, [](const Access &store) {
    return getScope(store.storage) == Scope::Local ||
           store.op->getParentOfType<ParallelOp>();
  });
  if (stores.empty() || kernel.getThreadCount() == 1)
    return;
  SmallVector<Value> threadIds = gatherThreadIds(kernel);
  Uniformity uniformity(kernel);
  Hazards hazards(uniformity, threadIds);
  // Stores that every thread makes alike need no order: whichever thread comes
  // last ends with the last of them.
  auto isUniform = [&](const Access &store) {
    return !uniformity.isPerThread(store.op) &&
           !uniformity.isDivergent(store.op->getBlock());
  };
  SmallVector<StoreOp> ordered;
  for (const Access &later : stores)
    if (llvm::any_of(stores, [&](const Access &earlier) {
          return !(isUniform(earlier) && isUniform(later)) &&
                 mayOverwrite(hazards, earlier, later);
        }))
      ordered.push_back(cast<StoreOp>(later.op));
  llvm::for_each(ordered, storeOnlyIfChanged);
}
