//===- OverlapGemms.cpp - Wait for each GEMM as late as possible ----------===//
//
// Before:                       After:
//   for k                         for k
//     %stage = ring_wait            %stage = ring_wait
//     gemm a[stage], c              gemm a[stage], c, async
//     ring_release                  gemm_wait pending(1)
//                                   if k is not the first: ring_release
//                                 gemm_wait pending(0)
//                                 if there was a trip: ring_release
//
// A GEMM stays in flight until an op touches its accumulator, writes an operand
// or orders memory, or its block ends. The release of a stage that it reads
// moves to just after its wait. A loop's last GEMMs stay in flight until the
// next trip has issued its first, so the tensor cores never drain.
//
// An author who writes `tile.wait_gemms` orders the GEMMs with a `wg_wait`
// against other threads, so those stay in flight while their threads signal.
//
// Runs after --tile-gpu-plan-pipelines, and before shared tiles are placed and
// barriers inserted, since the wait is the last read of A and B.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/RegisterBudget.h"
#include "NVIDIA/Warpgroups.h"
#include "Preconditions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_OVERLAPGEMMS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// A GEMM in flight, and the releases that must follow its wait.
struct Issued {
  GemmOp op;
  SmallVector<Access> accesses;
  SmallVector<RingReleaseOp, 2> releases = {};

  bool touches(Value storage) const {
    return llvm::any_of(accesses, [&](const Access &access) {
      return access.storage == storage;
    });
  }
};

/// Places the waits for the GEMMs that stand directly in one block.
class WaitPlacer {
public:
  WaitPlacer(Block *block, bool hasOwnWaits)
      : block(block), hasOwnWaits(hasOwnWaits) {}

  void run(bool overlaps);

private:
  size_t countAwaited(Operation *op) const;
  void release(RingReleaseOp op);
  void buildWait(KernelBuilder &b, ArrayRef<Issued> done, ArrayRef<Issued> left,
                 bool isSameTrip);
  void retire(size_t count, Block::iterator before);
  void handBackOthers(Operation *op);
  GemmOp findNextTripsGemm() const;
  void carry(GemmOp next);

  Block *block;
  /// Whether the kernel has a `tile.wait_gemms`.
  bool hasOwnWaits;
  /// The oldest first.
  SmallVector<Issued, 2> inFlight;
  /// The accumulators that a wait in this block hands back.
  DenseSet<Value> awaited;
};

} // namespace

static bool isUnplaced(Operation *op) {
  auto gemm = dyn_cast<GemmOp>(op);
  return gemm && getWGMMA(gemm) && !getWGMMA(gemm).getAsync();
}

/// Whether the hardware itself orders `next` after `op`. It does between
/// instructions of one shape on one accumulator.
static bool continues(GemmOp next, GemmOp op) {
  return next.getC() == op.getC() && next.getSplit() == op.getSplit() &&
         getWGMMA(next) &&
         getWGMMA(next).withAsync(true) == getWGMMA(op).withAsync(true);
}

/// Whether `op` only hands a ring's stages over, or writes a free one.
static bool isOrderedByRing(Operation *op) {
  if (isa<RingAcquireOp, RingCommitOp, RingWaitOp, TurnOp>(op))
    return true;
  while ((op = op->getPrevNode()) && !isa<RingCommitOp>(op))
    if (isa<RingAcquireOp>(op))
      return true;
  return false;
}

/// Whether the stages of `ring` may be released after later ones are waited
/// for. Those that `cp.async` fills are rewritten from the next trip's start.
static bool canReleaseLate(Value ring) {
  auto op = ring.getDefiningOp<RingOp>();
  return op && llvm::none_of(op.getTiles(), [](Value tile) {
           return llvm::any_of(tile.getUsers(), llvm::IsaPred<CopyElementOp>);
         });
}

/// Whether `root` orders memory by other means than the author's signals to
/// chosen threads.
static bool ordersMoreThanSignals(Operation *root) {
  return contains(root, [](Operation *op) {
    Synchronization sync = getSynchronization(op);
    return sync.ordersMemory &&
           (sync.peers != Peers::Chosen || mayTouchAnything(op));
  });
}

/// How many of the oldest GEMMs must be complete before `op`.
size_t WaitPlacer::countAwaited(Operation *op) const {
  if (inFlight.empty() || isMemoryEffectFree(op) || isOrderedByRing(op))
    return 0;
  auto gemm = dyn_cast<GemmOp>(op);
  if (ordersMoreThanSignals(op) ||
      (!(gemm && getWGMMA(gemm)) &&
       contains(op, llvm::IsaPred<GemmOp, GemmWaitOp>)))
    return inFlight.size();
  size_t pending = inFlight.size();
  for (AwaitGemmsOp wait : collect<AwaitGemmsOp>(op))
    pending = std::min<size_t>(pending, wait.getPending());
  bool signals = ordersMemory(op);
  SmallVector<Access> accesses = getAccesses(op);
  size_t count = inFlight.size();
  for (; count > inFlight.size() - pending; --count) {
    const Issued &issued = inFlight[count - 1];
    if (signals && !(hasOwnWaits && GemmOp(issued.op).getWgWait().value_or(0)))
      break;
    if (mayConflict(accesses, issued.accesses) &&
        !(gemm && continues(gemm, issued.op)))
      break;
  }
  return count;
}

void WaitPlacer::release(RingReleaseOp op) {
  auto ring = op.getRing().getDefiningOp<RingOp>();
  size_t count = inFlight.size();
  while (count > 0 && ring && llvm::none_of(ring.getTiles(), [&](Value tile) {
           return inFlight[count - 1].touches(tile);
         }))
    --count;
  if (count > 0 && canReleaseLate(op.getRing()))
    inFlight[count - 1].releases.push_back(op);
  else
    retire(count, op->getIterator());
}

/// A slice of a stage means nothing in another trip, so there the wait takes
/// the whole tile. A fragment that a GEMM in `left` still uses is not handed
/// back.
void WaitPlacer::buildWait(KernelBuilder &b, ArrayRef<Issued> done,
                           ArrayRef<Issued> left, bool isSameTrip) {
  SetVector<Value> tiles;
  for (const Issued &issued : done)
    for (Value matrix : GemmOp(issued.op).getMatrices())
      if (getScope(matrix) == Scope::Shared ||
          llvm::none_of(
              left, [&](const Issued &other) { return other.touches(matrix); }))
        tiles.insert(isSameTrip ? matrix : getStorage(matrix));
  GemmWaitOp::create(b, left.size(), tiles.getArrayRef());
}

/// Whether a loop worth overlapping lies between the last GEMM or wait and
/// here.
static bool followsWork(Block *block, Block::iterator here) {
  constexpr int64_t iterationsPerThread = 8;
  for (Operation &op : llvm::reverse(llvm::make_range(block->begin(), here))) {
    if (isa<GemmOp, GemmWaitOp>(op))
      return false;
    if (auto loop = dyn_cast<ParallelOp>(op);
        loop && loop.getDynamicExtents().empty() &&
        ShapedType::getNumElements(loop.getStaticExtents()) >=
            iterationsPerThread * Partition::around(loop).size)
      return true;
  }
  return false;
}

void WaitPlacer::retire(size_t count, Block::iterator before) {
  if (count == 0)
    return;
  KernelBuilder b(inFlight[count - 1].op);
  b.setInsertionPoint(block, before);
  if (followsWork(block, before))
    ScheduleFenceOp::create(b);
  ArrayRef<Issued> done = ArrayRef(inFlight).take_front(count);
  buildWait(b, done, ArrayRef(inFlight).drop_front(count), /*isSameTrip=*/true);
  for (const Issued &issued : done)
    for (RingReleaseOp release : issued.releases)
      release->moveBefore(block, before);
  inFlight.erase(inFlight.begin(), inFlight.begin() + count);
}

/// While a GEMM is in flight, ptxas forgets that an accumulator was waited for
/// in an earlier trip, and waits for every GEMM before `op` touches it. A wait
/// that leaves them all in flight is enough to remind it.
void WaitPlacer::handBackOthers(Operation *op) {
  if (inFlight.empty() || isa<GemmOp>(op))
    return;
  SmallVector<Value> tiles;
  for (const Access &access : getAccesses(op)) {
    auto accumulates = [&](Operation *user) {
      auto gemm = dyn_cast<GemmOp>(user);
      return gemm && getWGMMA(gemm) && gemm.getC() == access.storage;
    };
    if (llvm::any_of(access.storage.getUsers(), accumulates) &&
        Value(access.storage).getParentBlock() != block &&
        awaited.insert(access.storage).second)
      tiles.push_back(access.storage);
  }
  if (tiles.empty())
    return;
  KernelBuilder b(op);
  GemmWaitOp::create(b, inFlight.size(), tiles);
}

/// The first GEMM of a trip, if those in flight at the end of the last can stay
/// so until it is issued. One with A in registers cannot: the next trip needs
/// those registers.
GemmOp WaitPlacer::findNextTripsGemm() const {
  auto loop = dyn_cast<scf::ForOp>(block->getParentOp());
  if (!loop || loop.getUnsignedCmp() || inFlight.empty())
    return {};
  for (const Issued &issued : inFlight)
    if (getScope(GemmOp(issued.op).getA()) != Scope::Shared ||
        llvm::any_of(issued.accesses,
                     [&](const Access &access) {
                       return !isDefinedOutside(access.storage, loop);
                     }) ||
        llvm::any_of(issued.releases, [&](RingReleaseOp release) {
          return !isDefinedOutside(release.getRing(), loop);
        }))
      return {};
  for (Operation &op : *block) {
    if (countAwaited(&op) != 0)
      return {};
    if (auto gemm = dyn_cast<GemmOp>(op))
      return gemm;
  }
  return {};
}

void WaitPlacer::carry(GemmOp next) {
  auto loop = cast<scf::ForOp>(block->getParentOp());
  KernelBuilder b(inFlight.back().op);
  reportChoice(
      b.getLoc(), "gemm",
      "this GEMM stays in flight until the next trip has issued its own");
  auto finish = [&](ArrayRef<Issued> left, Value trip) {
    buildWait(b, inFlight, left, /*isSameTrip=*/false);
    if (llvm::all_of(inFlight, [](const Issued &issued) {
          return issued.releases.empty();
        }))
      return;
    b.when(b.less(loop.getLowerBound(), trip), [&] {
      for (const Issued &issued : inFlight)
        for (RingReleaseOp release : issued.releases)
          b.clone(*release);
    });
  };
  b.setInsertionPointAfter(next);
  finish(Issued{next, getAccesses(next)}, loop.getInductionVar());
  b.setInsertionPointAfter(loop);
  finish({}, loop.getUpperBound());
  for (const Issued &issued : inFlight)
    for (RingReleaseOp release : issued.releases)
      release.erase();
  inFlight.clear();
}

void WaitPlacer::run(bool overlaps) {
  // While a GEMM is in flight, the next cannot have the registers of its A.
  bool hasRoom = overlaps && canHoldAtOnce(getAccesses(block->getParentOp()),
                                           &block->front());
  Block::iterator end = block->mightHaveTerminator()
                            ? block->getTerminator()->getIterator()
                            : block->end();
  for (Operation *op : llvm::to_vector(
           llvm::make_pointer_range(llvm::make_range(block->begin(), end)))) {
    if (auto step = dyn_cast<RingReleaseOp>(op)) {
      release(step);
      continue;
    }
    retire(countAwaited(op), op->getIterator());
    handBackOthers(op);
    if (!isUnplaced(op))
      continue;
    auto gemm = cast<GemmOp>(op);
    awaited.insert(gemm.getC());
    gemm.setMmaAttr(getWGMMA(gemm).withAsync(true));
    inFlight.push_back({gemm, getAccesses(gemm)});
    if (!overlaps || (!hasRoom && getScope(gemm.getA()) != Scope::Shared))
      retire(inFlight.size(), std::next(op->getIterator()));
  }
  if (GemmOp next = findNextTripsGemm())
    carry(next);
  retire(inFlight.size(), end);
}

namespace {

struct OverlapGemmsPass : tile::impl::OverlapGemmsBase<OverlapGemmsPass> {
  void runOnOperation() override {
    TargetAttr target = TargetAttr::lookup(getOperation());
    if (!target.hasFeature(feature::wgmma))
      return markAllAnalysesPreserved();
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireSelected(kernel)))
        return signalPassFailure();
      SmallVector<AwaitGemmsOp> waits = collect<AwaitGemmsOp>(kernel);
      for (GemmOp op : collect<GemmOp>(kernel))
        if (isUnplaced(op))
          WaitPlacer(op->getBlock(), !waits.empty())
              .run(target.hasFeature(feature::overlap));
      for (AwaitGemmsOp wait : waits)
        wait.erase();
    }
  }
};

} // namespace
