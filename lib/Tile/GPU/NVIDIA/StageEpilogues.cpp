//===- StageEpilogues.cpp - Store a GEMM's results by the copy engine -----===//
//
// Before, in the layout of an accumulator:
//   tile.parallel (%i, %j)  C[top + i, left + j] = f(i, j)
// After:
//   tile.parallel (%i, %j)  staged[i, j] = f(i, j)
//   tile_machine.bulk_copy %staged to %C[top, left]
//
// A loop that only copies a shared tile to a tensor becomes the `bulk_copy`
// itself. Where shared memory has no room for a whole staged tile, both steps
// run on one batch of columns or rows at a time.
//
// A bulk store lands at an unknown time, by the asynchronous proxy. So no
// thread of the kernel may touch its elements later, or tell others to.
//
// Runs after --tile-gpu-assign-layouts, and before --tile-gpu-choose-swizzles
// and --tile-gpu-plan-pipelines.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Batches.h"
#include "Layout/FragmentUse.h"
#include "Memory/Lifetimes.h"
#include "Memory/SpareShared.h"
#include "NVIDIA/BulkCopies.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/Panels.h"
#include "Pipeline/MakePersistent.h"
#include "Pipeline/Producers.h"
#include "Preconditions.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_STAGEEPILOGUES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Each batch costs two barriers, and a wait for the store before it.
constexpr int64_t maxBatches = 8;

namespace {

/// A store with which a loop of two dimensions fills a box of a tensor.
struct BoxStore {
  ParallelOp getLoop() { return cast<ParallelOp>(store->getParentOp()); }
  /// Puts what belongs to the loop's dimensions in the order of the box's.
  template <typename T>
  SmallVector<T> arrange(ArrayRef<T> values) const {
    return {values[isTransposed], values[!isTransposed]};
  }
  SmallVector<int64_t> getShape() {
    return arrange(getLoop().getStaticExtents());
  }
  SmallVector<Value> getPlace() {
    return arrange<Value>(SmallVector<Value>(getLoop().getCoordinates()));
  }

  StoreOp store;
  /// The tensor's dimensions along which the box runs.
  SmallVector<int64_t, 2> dims;
  /// Whether the box's rows run along the loop's first dimension.
  bool isTransposed = false;
  /// The shared tile that the loop copies, if it does nothing else.
  Value tile;
};

/// The stores of one loop that the copy engine makes.
struct Epilogue {
  ParallelOp loop;
  SmallVector<BoxStore, 1> stores;
  /// The part of the loop that is staged at a time.
  SmallVector<int64_t> batch;
};

} // namespace

static void reportUnstaged(StoreOp store, const Twine &obstacle) {
  reportMissed(store.getLoc(), "tma",
               describe(getStorage(store.getBuffer()), "a tensor") +
                   " is stored by threads: " + obstacle);
}

//===----------------------------------------------------------------------===//
// Finding boxes
//===----------------------------------------------------------------------===//

/// Nothing unless each coordinate of `loop` is added to one index of `store`,
/// and all threads agree on the rest.
static std::optional<BoxStore> findBoxStore(StoreOp store, ParallelOp loop,
                                            const Uniformity &uniformity) {
  if (store->getParentOp() != loop ||
      !isDefinedOutside(store.getBuffer(), loop))
    return std::nullopt;
  IndexAnalysis analysis;
  BoxStore box;
  box.store = store;
  SmallVector<Value> followed;
  for (auto [dim, index] : llvm::enumerate(store.getIndices())) {
    if (uniformity.isVarying(index) ||
        !canRepeat(index, loop, loop.getCoordinates()))
      return std::nullopt;
    LinearExpr expr = analysis.getModularExpr(index);
    for (const auto &[atom, coefficient] : expr.getTerms()) {
      if (canRepeat(atom, loop, {}))
        continue;
      if (coefficient != 1 || !llvm::is_contained(loop.getCoordinates(), atom))
        return std::nullopt;
      box.dims.push_back(static_cast<int64_t>(dim));
      followed.push_back(atom);
    }
  }
  if (followed.size() != 2 || followed[0] == followed[1] ||
      box.dims[0] == box.dims[1])
    return std::nullopt;
  box.isTransposed = followed[0] != loop.getCoordinates()[0];
  return box;
}

/// The shared tile of which the loop of `box` is a plain, whole copy, or null.
static Value findCopiedTile(BoxStore box) {
  auto load = box.store.getValue().getDefiningOp<LoadOp>();
  if (!load || load->getParentOp() != box.getLoop() ||
      getScope(load.getBuffer()) != Scope::Shared ||
      load.getBuffer().getType().getShape() != ArrayRef(box.getShape()) ||
      !llvm::equal(load.getIndices(), box.getPlace()))
    return {};
  bool doesMore = llvm::any_of(*box.getLoop().getBody(), [&](Operation &op) {
    return &op != box.store && !wouldOpBeTriviallyDead(&op);
  });
  return doesMore ? Value() : load.getBuffer();
}

/// Whether the loop of `box` has a fragment's layout that makes its stores
/// narrow.
static bool gainsFromStaging(BoxStore box) {
  ParallelOp loop = box.getLoop();
  int64_t width = getLayout(loop).getValue().getWidth(box.isTransposed ? 0 : 1,
                                                      box.getShape().back());
  return llvm::any_of(getAccesses(loop), isFragment) &&
         width * getElementBytes(box.store.getBuffer().getType()) <
             widestAccess;
}

static Value buildSlice(KernelBuilder &b, BoxStore box) {
  IRMapping corner;
  for (Value coordinate : box.getLoop().getCoordinates())
    corner.map(coordinate, b.constant(coordinate.getType(), 0));
  return SliceOp::create(
      b,
      SliceType::get(b.getContext(), box.getShape(),
                     box.store.getBuffer().getType().getElementType()),
      box.store.getBuffer(),
      recomputeAll(b, box.store.getIndices(), box.getLoop(), corner), box.dims,
      ValueRange());
}

static Value buildStagedTile(KernelBuilder &b, BoxStore box) {
  Value tensor = box.store.getBuffer();
  return b.alloc(box.getShape(), getElementTypeOrSelf(tensor), Scope::Shared,
                 describe(getStorage(tensor), "tensor") + "_staged");
}

//===----------------------------------------------------------------------===//
// Obstacles
//===----------------------------------------------------------------------===//

/// Why the copy engine cannot make `box`, or an empty string. It leaves dead
/// ops behind.
static std::string findObstacle(BoxStore box) {
  ParallelOp loop = box.getLoop();
  if (contains(loop->getParentOfType<KernelOp>(), [](Operation *op) {
        Synchronization sync = getSynchronization(op);
        return sync.peers == Peers::Chosen || sync.peers == Peers::Grid ||
               (sync.ordersMemory && !sync.isRendezvous);
      }))
    return "the kernel signals other threads, which may read it";
  // The producer of a ring would not wait for the store.
  if (auto tile = box.tile ? box.tile.getDefiningOp<AllocOp>() : AllocOp();
      tile && isInPipeline(tile) && !isWrittenFromFragments(tile))
    return describe(tile, "its tile") + " may be a stage of a pipeline";
  KernelBuilder b(loop);
  Value tile = box.tile ? box.tile : buildStagedTile(b, box);
  return findBulkObstacle(loop, tile, buildSlice(b, box));
}

/// Whether `other`, an access by threads, may touch an element of `write` after
/// it, or may write one before it.
static bool mayInterfere(const Access &write, const Access &other) {
  // A tensor that is passed in place is read before it is written.
  if (!mayAlias(write.storage, other.storage) ||
      (!other.writes && !mayOverlapFreely(other.storage, write.storage)))
    return false;
  if (!insideMutuallyExclusiveRegions(write.op, other.op) &&
      (other.writes || !comesFirst(other.op, write.op)))
    return true;
  IndexAnalysis analysis;
  for (Operation *outer = write.op->getParentOp(); !isa<KernelOp>(outer);
       outer = outer->getParentOp())
    if (isa<LoopLikeOpInterface>(outer) && !isa<ParallelOp>(outer) &&
        outer->isAncestor(other.op) &&
        !staysInIteration(analysis, write, other, outer))
      return true;
  return false;
}

/// Drops each store whose elements threads may touch as well. Bulk stores are
/// ordered among themselves when they are lowered.
static void dropShared(MutableArrayRef<Epilogue> epilogues, KernelOp kernel) {
  DenseSet<Operation *> selected;
  for (Epilogue &epilogue : epilogues)
    for (BoxStore &box : epilogue.stores)
      selected.insert(box.store);
  SmallVector<Access> accesses = getAccesses(kernel);
  auto isShared = [&](BoxStore box) {
    Access write = getAccesses(box.store).front();
    const Access *found = llvm::find_if(accesses, [&](const Access &other) {
      return !selected.contains(other.op) && mayInterfere(write, other);
    });
    if (found == accesses.end())
      return false;
    reportUnstaged(box.store,
                   Twine("the kernel may also ") +
                       (found->writes ? "write" : "read") +
                       " these elements, at " +
                       describeLine(found->op->getLoc(), box.store.getLoc()));
    return selected.erase(box.store);
  };
  for (size_t known = 0;
       std::exchange(known, selected.size()) != selected.size();)
    for (Epilogue &epilogue : epilogues)
      llvm::erase_if(epilogue.stores, isShared);
}

//===----------------------------------------------------------------------===//
// Room
//===----------------------------------------------------------------------===//

/// The shared memory that the staged tiles of one `batch` take.
static int64_t countStagedBytes(Epilogue &epilogue, ArrayRef<int64_t> batch) {
  int64_t bytes = 0;
  for (BoxStore &box : epilogue.stores)
    if (!box.tile)
      bytes += padToPanels(llvm::product_of(batch) *
                           getElementBytes(box.store.getBuffer().getType()));
  return bytes;
}

/// The largest equal part of the loop whose staged tiles fit in `room`. Empty
/// if there is none.
static SmallVector<int64_t> chooseBatch(Epilogue &epilogue, int64_t room) {
  ArrayRef<int64_t> extents = epilogue.loop.getStaticExtents();
  if (countStagedBytes(epilogue, extents) <= std::max<int64_t>(room, 0))
    return SmallVector<int64_t>(extents);
  Layout layout = getLayout(epilogue.loop).getValue();
  for (int64_t batches = 2; batches <= maxBatches; ++batches)
    for (int dim : {1, 0}) {
      SmallVector<int64_t> batch(extents);
      batch[dim] /= batches;
      auto hasPanels = [&](BoxStore box) {
        SmallVector<int64_t> shape = box.arrange<int64_t>(batch);
        int64_t element = getElementBytes(box.store.getBuffer().getType());
        return shape[0] % panelRows == 0 &&
               shape[1] * element % sectorBytes == 0;
      };
      if (extents[dim] % batches == 0 &&
          batch[dim] % layout.getSpan(dim) == 0 &&
          countStagedBytes(epilogue, batch) <= room &&
          llvm::all_of(epilogue.stores, hasPanels) &&
          canCutIntoBatches(epilogue.loop, extents, batch))
        return batch;
    }
  return {};
}

/// Whether every shared tile is dead by the one time that `loop` runs.
static bool hasSharedToItself(ParallelOp loop) {
  if (loop->getParentOfType<LoopLikeOpInterface>() ||
      loop->getParentOfType<PartitionOp>())
    return false;
  Lifetimes lifetimes(loop->getParentOfType<KernelOp>());
  return llvm::none_of(lifetimes.getTiles(), [&](AllocOp tile) {
    return lifetimes.getLife(tile).overlaps(lifetimes.getSpan(loop));
  });
}

/// Gives each epilogue its batch, and drops the stores of those that get none.
/// Taking over dead tiles' bytes saves batches, but only in a kernel that does
/// one tile: a persistent one fills its rings again meanwhile.
static void findRoom(MutableArrayRef<Epilogue> epilogues, KernelOp kernel) {
  int64_t used = sumSharedBytes(kernel);
  int64_t budget = getSharedBudget(kernel, used);
  for (Epilogue &epilogue : epilogues) {
    epilogue.batch = chooseBatch(epilogue, budget - used);
    bool isWhole = epilogue.loop.getStaticExtents() == ArrayRef(epilogue.batch);
    if (!isWhole && (epilogue.batch.empty() || !mayBecomePersistent(kernel)) &&
        hasSharedToItself(epilogue.loop))
      epilogue.batch = chooseBatch(epilogue, budget);
    else if (!epilogue.batch.empty())
      used += countStagedBytes(epilogue, epilogue.batch);
    if (!epilogue.batch.empty())
      continue;
    for (BoxStore &box : epilogue.stores)
      reportUnstaged(box.store, "shared memory has no room to stage it");
    epilogue.stores.clear();
  }
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

static void stage(Epilogue &epilogue) {
  SmallVector<int64_t> extents(epilogue.loop.getStaticExtents());
  int64_t batches =
      llvm::product_of(extents) / llvm::product_of(epilogue.batch);
  ParallelOp loop = cutIntoBatches(epilogue.loop, extents, epilogue.batch);
  Operation *next = loop;
  for (BoxStore &box : epilogue.stores) {
    KernelBuilder b(box.store);
    std::string how = box.tile ? "" : ", through shared memory";
    if (batches > 1)
      how += ", in " + std::to_string(batches) + " batches";
    reportChoice(b.getLoc(), "tma",
                 describe(getStorage(box.store.getBuffer()), "a tensor") +
                     " is stored by TMA" + how);
    b.setInsertionPoint(loop);
    Value slice = buildSlice(b, box);
    Value tile = box.tile;
    if (!tile) {
      b.setInsertionPoint(batches > 1 ? loop->getParentOp() : loop);
      tile = buildStagedTile(b, box);
      b.setInsertionPoint(box.store);
      b.store(box.store.getValue(), tile, box.getPlace());
    }
    b.setInsertionPointAfter(next);
    next = BulkCopyOp::create(b, tile, slice, EvictionAttr());
    box.store.erase();
  }
}

static Epilogue findEpilogue(ParallelOp loop, const Uniformity &uniformity) {
  Epilogue epilogue{loop, {}, {}};
  if (!getLayout(loop) || loop.getStaticExtents().size() != 2 ||
      llvm::any_of(loop.getStaticExtents(),
                   [](int64_t extent) { return extent <= 1; }))
    return epilogue;
  for (StoreOp store : collect<StoreOp>(loop)) {
    if (getScope(store.getBuffer()) != Scope::Global)
      continue;
    std::optional<BoxStore> box = findBoxStore(store, loop, uniformity);
    if (!box) {
      if (llvm::any_of(getAccesses(loop), isFragment))
        reportUnstaged(store, "the loop does not write all of one box");
      continue;
    }
    box->tile = findCopiedTile(*box);
    if (!box->tile && !gainsFromStaging(*box))
      continue;
    if (std::string obstacle = findObstacle(*box); obstacle.empty())
      epilogue.stores.push_back(*box);
    else
      reportUnstaged(store, obstacle);
  }
  return epilogue;
}

static void stageEpilogues(KernelOp kernel) {
  Uniformity uniformity(kernel);
  SmallVector<Epilogue, 2> epilogues;
  for (ParallelOp loop : getOutermostLoops(kernel))
    if (Epilogue epilogue = findEpilogue(loop, uniformity);
        !epilogue.stores.empty())
      epilogues.push_back(std::move(epilogue));
  eraseDeadOps(kernel);
  if (epilogues.empty())
    return;
  dropShared(epilogues, kernel);
  findRoom(epilogues, kernel);
  // A store that has found no room is one more access by threads.
  dropShared(epilogues, kernel);
  for (Epilogue &epilogue : epilogues)
    if (!epilogue.stores.empty())
      stage(epilogue);
  eraseDeadOps(kernel);
}

namespace {

struct StageEpiloguesPass : tile::impl::StageEpiloguesBase<StageEpiloguesPass> {
  void runOnOperation() override {
    if (!TargetAttr::lookup(getOperation()).hasFeature(feature::tmaStore))
      return;
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (!contains(kernel, llvm::IsaPred<GemmOp>))
        continue;
      if (failed(requireLayouts(kernel)))
        return signalPassFailure();
      stageEpilogues(kernel);
    }
  }
};

} // namespace
