//===- LowerBulkStores.cpp - Start stores, and wait for them late ---------===//
//
// Before:                       After:
//   for k                         for k
//     compute                       compute
//     write %c                      bulk_wait read; barrier
//     bulk_copy %c to %C[k]         write %c
//                                   if (elected)
//                                     bulk_store %c to %C[k]; bulk_commit
//                                 bulk_wait read
//
// A store must have read its tile before any thread writes those bytes again,
// through that tile or another, and before the block ends. Two stores land in
// no order, so one must have finished before another starts that may write the
// same elements. Nothing else in the kernel touches those elements later: that
// is a condition of selecting a bulk store.
//
// Runs after --tile-gpu-allocate-shared, which says what tiles have the same
// bytes. The barrier and the proxy fence between a tile's writes and its store
// come from the later passes that place all others.
//
//===----------------------------------------------------------------------===//

#include "Distribute/OrderBlocks.h"
#include "NVIDIA/MBarriers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERBULKSTORES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// A store that may not have finished.
struct Started {
  BulkCopyOp store;
  /// The outermost loop that has begun another trip since, if any.
  Operation *loop = nullptr;
  bool mayBeReading = true;

  bool operator==(const Started &other) const {
    return store == other.store && loop == other.loop &&
           mayBeReading == other.mayBeReading;
  }
};

using InFlight = SmallVector<Started>;

/// Places the waits of the threads of one partition, or of the whole block.
class WaitPlacer {
public:
  void run(Operation *scope);

private:
  bool areApart(const Started &earlier, BulkCopyOp later);
  bool mayOvertake(Operation *op, const InFlight &started);
  void visit(Block *block, InFlight &started);
  void visitRegions(Operation *op, InFlight &started);

  IndexAnalysis analysis;
};

} // namespace

static bool isStore(Operation *op) {
  auto copy = dyn_cast<BulkCopyOp>(op);
  return copy && !copy.isLoad();
}

static SmallVector<BulkCopyOp> getStores(Operation *root) {
  return llvm::filter_to_vector(collect<BulkCopyOp>(root), isStore);
}

static bool mayShareTensor(BulkCopyOp lhs, BulkCopyOp rhs) {
  return mayAlias(getStorage(lhs.getBox()), getStorage(rhs.getBox()));
}

/// Whether two stores never write the same element.
bool WaitPlacer::areApart(const Started &earlier, BulkCopyOp later) {
  auto getWrite = [](BulkCopyOp store) {
    return Access{store, store.getBox(), getStorage(store.getBox()),
                  /*reads=*/false, /*writes=*/true};
  };
  Access first = getWrite(earlier.store);
  Access second = getWrite(later);
  auto isShared = [&](Value atom) {
    Region *home = atom.getParentRegion();
    return home->isAncestor(first.op->getParentRegion()) &&
           home->isAncestor(later->getParentRegion()) &&
           (!earlier.loop || isDefinedOutside(atom, earlier.loop));
  };
  if (!mayConflict(first, second) ||
      areDisjoint(analysis, first, second, isShared))
    return true;
  auto loop = dyn_cast_if_present<scf::ForOp>(earlier.loop);
  return loop && loop->isAncestor(later) &&
         (isLoopOverTiles(loop) ||
          haveSameOwner(analysis, first, loop.getInductionVar(), second,
                        loop.getInductionVar(), isShared));
}

/// Whether a store in `op` may write elements that one of `started` writes.
bool WaitPlacer::mayOvertake(Operation *op, const InFlight &started) {
  return llvm::any_of(getStores(op), [&](BulkCopyOp later) {
    return llvm::any_of(started, [&](const Started &earlier) {
      return !areApart(earlier, later);
    });
  });
}

/// Whether `op` may write bytes that one of `started` is reading.
static bool mayOverwrite(Operation *op, const InFlight &started) {
  return !started.empty() &&
         llvm::any_of(getAccesses(op), [&](const Access &access) {
           return access.writes && llvm::any_of(started, [&](Started earlier) {
                    return earlier.mayBeReading &&
                           mayAlias(getStorage(earlier.store.getTile()),
                                    access.storage);
                  });
         });
}

static void merge(InFlight &started, const InFlight &others) {
  for (const Started &other : others)
    if (!llvm::is_contained(started, other))
      started.push_back(other);
}

static void noteWait(bool isRead, InFlight &started) {
  if (!isRead)
    started.clear();
  for (Started &earlier : started)
    earlier.mayBeReading = false;
}

/// Only the thread that issued the stores waits, so a barrier tells the others.
static void waitBefore(Operation *op, bool isRead, InFlight &started) {
  KernelBuilder b(op);
  BulkWaitOp::create(b, isRead);
  b.barrier();
  noteWait(isRead, started);
}

void WaitPlacer::visit(Block *block, InFlight &started) {
  for (Operation &op : *block) {
    if (auto wait = dyn_cast<BulkWaitOp>(op))
      noteWait(wait.getRead(), started);
    // An op around a store is one that all of these threads enter together.
    bool canWaitInside =
        isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op) && contains(&op, isStore);
    if (mayOvertake(&op, started))
      waitBefore(&op, /*isRead=*/false, started);
    else if (!canWaitInside && mayOverwrite(&op, started))
      waitBefore(&op, /*isRead=*/true, started);
    if (isStore(&op))
      started.push_back({cast<BulkCopyOp>(op)});
    else if (canWaitInside)
      visitRegions(&op, started);
  }
}

void WaitPlacer::visitRegions(Operation *op, InFlight &started) {
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    InFlight otherwise = started;
    visit(branch.thenBlock(), started);
    if (branch.elseBlock())
      visit(branch.elseBlock(), otherwise);
    merge(started, otherwise);
    return;
  }
  // A loop may end before any of its regions. The second walk sees what one
  // trip leaves to the next.
  InFlight inside = started;
  for (int walk = 0; walk < 2; ++walk) {
    for (Region &region : op->getRegions()) {
      visit(&region.front(), inside);
      if (walk == 0)
        merge(started, inside);
    }
    for (Started &earlier : inside)
      if (op->isAncestor(earlier.store) &&
          (!earlier.loop || op->isAncestor(earlier.loop)))
        earlier.loop = op;
  }
}

/// Whether a store outside `scope`, or in a later run of it, may write the
/// tensor of one inside.
static bool mayBeFollowed(Operation *scope) {
  return scope->getParentOfType<LoopLikeOpInterface>() ||
         (isa<PartitionOp>(scope) &&
          llvm::any_of(getStores(scope->getParentOfType<KernelOp>()),
                       [&](BulkCopyOp other) {
                         return !scope->isAncestor(other) &&
                                llvm::any_of(
                                    getStores(scope), [&](BulkCopyOp own) {
                                      return mayShareTensor(own, other);
                                    });
                       }));
}

void WaitPlacer::run(Operation *scope) {
  Block *body = &scope->getRegion(0).front();
  InFlight started;
  visit(body, started);
  if (started.empty())
    return;
  KernelBuilder b(started.back().store);
  b.setInsertionPoint(body, body->without_terminator().end());
  BulkWaitOp::create(b, /*read=*/!mayBeFollowed(scope));
}

static void lower(BulkCopyOp store) {
  KernelBuilder b(store);
  whenElected(b, [&] {
    BulkStoreOp::create(b, store.getTile(), store.getBox(),
                        store.getEvictAttr());
    BulkCommitOp::create(b);
  });
  store.erase();
}

static LogicalResult lowerStores(KernelOp kernel) {
  SmallVector<BulkCopyOp> stores = getStores(kernel);
  if (stores.empty())
    return success();
  if (failed(Partitions(kernel).requireForCollectives()))
    return failure();
  SetVector<Operation *> scopes;
  for (BulkCopyOp store : stores) {
    auto tile = getStorage(store.getTile()).getDefiningOp<AllocOp>();
    if (!tile || !tile.getOffset())
      return store.emitOpError("needs --tile-gpu-allocate-shared first");
    Operation *partition = store->getParentOfType<PartitionOp>();
    scopes.insert(partition ? partition : kernel);
  }
  for (Operation *scope : scopes)
    WaitPlacer().run(scope);
  llvm::for_each(stores, lower);
  return success();
}

namespace {

struct LowerBulkStoresPass
    : tile::impl::LowerBulkStoresBase<LowerBulkStoresPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lowerStores(kernel)))
        return signalPassFailure();
  }
};

} // namespace
