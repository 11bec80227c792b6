//===- FormCoroutines.cpp - Split a block into groups that take turns -----===//
//
// Before, with 256 threads:         After, with 128:
//   tile.partition warps(0 to 4)      tile_machine.coroutines 2 (%group)
//     A                                 if (%group == 0)
//     tile.barrier id(1) threads(256)     A; arrive(1); wait(1)
//   tile.partition warps(4 to 8)        if (%group == 1)
//     tile.barrier id(1) threads(256)     arrive(1); wait(1); B
//     B
//
// The groups are of one size and share one copy of the code, and each runs in
// lockstep. A barrier is a count and a phase: the arrival that completes the
// count starts the next phase, and a wait suspends until the phase has changed.
//
// Runs after barriers are inserted and wait loops suspend. It converges the
// kernel as a GPU does, so that it is known who comes to each barrier.
//
//===----------------------------------------------------------------------===//

#include "Coroutines/CountPhases.h"
#include "Coroutines/Suspension.h"
#include "Threads/ThreadPreparation.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/MBarriers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Hardware.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Threads.h"

#include <map>
#include <numeric>

namespace mlir::tile {
#define GEN_PASS_DEF_FORMCOROUTINES
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether the groups of a partition must act as one in `root`.
static bool involvesOthers(Operation *root) {
  return contains(root, [](Operation *op) {
    return op->hasTrait<Collective>() || isa<SuspendOp>(op) ||
           getSynchronization(op).ordersMemory;
  });
}

/// The most threads that can stay in lockstep wherever the kernel waits.
static int64_t chooseGroupSize(KernelOp kernel, bool splitsWarps) {
  // A shuffle needs its warp in one group.
  if (splitsWarps && !contains(kernel, [](Operation *op) {
        Synchronization sync = getSynchronization(op);
        return sync.isRendezvous && !sync.ordersMemory;
      }))
    return 1;
  int64_t size = kernel.getThreadCount();
  if (size % warpSize != 0 || contains(kernel, llvm::IsaPred<SuspendOp>))
    return warpSize;
  Partitions partitions(kernel);
  kernel.walk([&](Operation *op) {
    if (auto inner = dyn_cast<PartitionOp>(op); inner && involvesOthers(op))
      size = std::gcd(size, std::gcd(Partition::of(inner).first,
                                     Partition::of(inner).size));
    if (auto barrier = dyn_cast<BarrierOp>(op); barrier && barrier.getThreads())
      size = std::gcd<int64_t, int64_t>(size, partitions.find(op->getBlock())
                                                  ? *barrier.getThreads()
                                                  : warpSize);
    // A group waits as one, so its warps must all wait for the same phase.
    if (isa<PhaseWaitOp>(op) &&
        (!partitions.find(op->getBlock()) ||
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return partitions.getUniformity().isVarying(operand);
         })))
      size = std::gcd<int64_t, int64_t>(size, warpSize);
  });
  return size;
}

namespace {

class CoroutineBuilder {
public:
  CoroutineBuilder(KernelOp kernel, int64_t groupSize)
      : kernel(kernel), threads(kernel.getThreadCount()), groupSize(groupSize),
        groups(llvm::divideCeilSigned(threads, groupSize)) {}

  /// `ownTiles` belong to one iteration of a loop, whatever their scope.
  void run(const DenseSet<Operation *> &ownTiles);

private:
  /// A barrier: its place in the arrays of state, and the threads that it
  /// counts.
  struct Barrier {
    Value slot;
    int64_t threads;
  };

  void wrapBody(const DenseSet<Operation *> &ownTiles);
  void allocateBarriers();
  Barrier findBarrier(KernelBuilder &b, Operation *op);
  /// Counts this group's threads in. Returns whether they were the last.
  Value arrive(KernelBuilder &b, Barrier barrier, Value phase);
  void wait(KernelBuilder &b, Operation *op, Barrier barrier, Value phase);
  void lowerBarrier(BarrierOp op);
  void lowerVote(BarrierVoteOp op);
  void replaceThreadIds(ArrayRef<ThreadIdOp> ids);

  KernelOp kernel;
  int64_t threads;
  int64_t groupSize;
  int64_t groups;
  CoroutinesOp coroutines;
  /// The numbers, in the block, of the group's first thread and of this one.
  Value firstThread, thread;
  Value progress, arrivals, phases, votes;
  /// The loops that poll a flag.
  DenseSet<Operation *> waitLoops;
  /// The slot of each barrier that the compiler numbers.
  std::map<std::tuple<int64_t, int64_t, bool>, int64_t> slots;
};

} // namespace

/// The slots start with those of the numbered barriers, and then of the warps.
constexpr int64_t firstWarpSlot = 16;

void CoroutineBuilder::wrapBody(const DenseSet<Operation *> &ownTiles) {
  KernelBuilder b(kernel);
  Block body;
  body.getOperations().splice(body.end(), kernel.getBody()->getOperations());
  b.setInsertionPointToStart(kernel.getBody());
  coroutines = CoroutinesOp::create(b, groups);
  Value group = b.createBlock(&coroutines.getRegion(), {}, b.getI32Type(),
                              withName(b.getLoc(), "group"))
                    ->getArgument(0);
  firstThread = b.named(b.mul(group, b.number(groupSize)), "first_thread");
  thread = b.add(firstThread, ThreadIdOp::create(b, 0).getResult());
  b.when(threads % groupSize == 0 ? Value() : b.less(thread, b.number(threads)),
         [&] { b.take(&body); });
  for (AllocOp tile : collect<AllocOp>(coroutines))
    if (getScope(tile.getType()) != Scope::Local && !ownTiles.contains(tile))
      tile->moveBefore(coroutines);
}

static std::tuple<int64_t, int64_t, bool> getKey(Operation *op) {
  Partition partition = Partition::around(op);
  return {partition.first, partition.size, isa<BarrierVoteOp>(op)};
}

void CoroutineBuilder::allocateBarriers() {
  int64_t count = firstWarpSlot + llvm::divideCeilSigned(threads, warpSize);
  coroutines.walk([&](Operation *op) {
    if (isBlockBarrier(op) && slots.try_emplace(getKey(op), count).second)
      ++count;
  });
  KernelBuilder b(coroutines);
  auto allocate = [&](int64_t size, StringRef name) {
    Value tile = b.alloc(size, b.getI32Type(), Scope::Shared, name);
    b.parallel(b.number(size),
               [&](ValueRange at) { b.store(b.i32(0), tile, at); });
    return tile;
  };
  arrivals = allocate(count, "arrivals");
  phases = allocate(count, "phases");
  votes = allocate(2 * count, "votes");
}

CoroutineBuilder::Barrier CoroutineBuilder::findBarrier(KernelBuilder &b,
                                                        Operation *op) {
  auto barrier = dyn_cast<BarrierOp>(op);
  if (barrier && barrier.getThreads())
    return {b.i32(barrier.getId().value_or(0)), *barrier.getThreads()};
  if (barrier && barrier.getWarp())
    return {
        b.add(b.div(firstThread, b.number(warpSize)), b.number(firstWarpSlot)),
        warpSize};
  return {b.i32(slots.at(getKey(op))),
          static_cast<int64_t>(
              llvm::alignTo(Partition::around(op).size, warpSize))};
}

Value CoroutineBuilder::arrive(KernelBuilder &b, Barrier barrier, Value phase) {
  // As on a GPU, the last warp counts as whole.
  int64_t lastFirst = (groups - 1) * groupSize;
  Value weight = b.select(
      b.equal(firstThread, b.number(lastFirst)),
      b.i32(static_cast<int64_t>(llvm::alignTo(threads, warpSize)) - lastFirst),
      b.i32(groupSize));
  Value count = b.add(b.load(arrivals, barrier.slot), weight);
  Value isLast =
      b.named(b.less(b.number(barrier.threads - 1), count), "is_last");
  b.store(b.select(isLast, b.i32(0), count), arrivals, barrier.slot);
  b.store(b.select(isLast,
                   b.binary<arith::AndIOp>(b.add(phase, b.number(1)),
                                           b.number(INT32_MAX >> 1)),
                   phase),
          phases, barrier.slot);
  return isLast;
}

void CoroutineBuilder::wait(KernelBuilder &b, Operation *op, Barrier barrier,
                            Value phase) {
  StringAttr reason;
  if (auto named = dyn_cast<BarrierOp>(op); named && named.getThreads())
    reason = b.getStringAttr("for " + Twine(barrier.threads) +
                             " threads at barrier " +
                             Twine(named.getId().value_or(0)));
  auto loop = scf::WhileOp::create(b, TypeRange(), ValueRange());
  b.createBlock(&loop.getBefore());
  scf::ConditionOp::create(b, b.equal(b.load(phases, barrier.slot), phase),
                           ValueRange());
  b.createBlock(&loop.getAfter());
  SuspendOp::create(b, progress, /*forBlocks=*/false, reason);
  scf::YieldOp::create(b);
  b.setInsertionPointAfter(loop);
  // A loop that polls in vain passes its own barriers for ever.
  if (!waitLoops.contains(op->getParentOfType<LoopLikeOpInterface>()))
    noteProgress(b, progress);
}

/// The op stays, as the end of a loop over the group's own threads.
void CoroutineBuilder::lowerBarrier(BarrierOp op) {
  KernelBuilder b(op);
  b.setInsertionPointAfter(op);
  Barrier barrier = findBarrier(b, op);
  if (barrier.threads > groupSize) {
    Value phase = b.named(b.load(phases, barrier.slot), "phase");
    arrive(b, barrier, phase);
    if (!op.getArrive())
      wait(b, op, barrier, phase);
  }
  op.setArrive(false);
  op.removeIdAttr();
  op.removeThreadsAttr();
}

/// Odd and even phases vote in different elements. The last group to arrive
/// clears the other one, which by then every group has read.
void CoroutineBuilder::lowerVote(BarrierVoteOp op) {
  KernelBuilder b(op);
  Barrier barrier = findBarrier(b, op);
  b.barrier();
  Value phase = b.named(b.load(phases, barrier.slot), "phase");
  Value own = b.add(b.mul(barrier.slot, b.number(2)),
                    b.binary<arith::AndIOp>(phase, b.number(1)));
  b.accumulate(Combiner::Add,
               arith::ExtUIOp::create(b, b.getI32Type(), op.getCondition()),
               votes, own);
  b.barrier();
  b.when(arrive(b, barrier, phase), [&] {
    b.store(b.i32(0), votes, b.binary<arith::XOrIOp>(own, b.number(1)));
  });
  if (barrier.threads > groupSize)
    wait(b, op, barrier, phase);
  Value count = b.load(votes, own);
  op.replaceAllUsesWith(op.getCount() ? count : b.less(b.number(0), count));
  op.erase();
}

void CoroutineBuilder::replaceThreadIds(ArrayRef<ThreadIdOp> ids) {
  for (ThreadIdOp id : ids) {
    KernelBuilder b(id);
    id.replaceAllUsesWith(buildThreadIndex(b, id, thread));
    id.erase();
  }
}

void CoroutineBuilder::run(const DenseSet<Operation *> &ownTiles) {
  progress = getProgressFlag(kernel);
  SmallVector<ThreadIdOp> ids = collect<ThreadIdOp>(kernel);
  wrapBody(ownTiles);
  allocateBarriers();
  replaceThreadIds(ids);

  SmallVector<Operation *> ops = collect<Operation *>(coroutines);
  for (SuspendOp suspend : collect<SuspendOp>(coroutines)) {
    waitLoops.insert(suspend->getParentOfType<scf::WhileOp>());
    KernelBuilder(suspend).barrier();
  }
  // Inner ops come first, so a partition goes when nothing needs it.
  for (Operation *op : ops) {
    if (op->getParentOfType<ParallelOp>())
      continue;
    if (auto barrier = dyn_cast<BarrierOp>(op)) {
      lowerBarrier(barrier);
    } else if (auto vote = dyn_cast<BarrierVoteOp>(op)) {
      lowerVote(vote);
    } else if (auto partition = dyn_cast<PartitionOp>(op)) {
      Partition range = Partition::of(partition);
      bool holdsWholeGroups =
          range.first % groupSize == 0 &&
          (range.size % groupSize == 0 || range.getEnd() == threads);
      rewriteAsBranch(partition, holdsWholeGroups ? firstThread : thread);
    } else if (op->hasTrait<Collective>()) {
      // Barriers already order it against all that other groups touch.
      if (Partition range = Partition::around(op); range.size > groupSize)
        guard(op, KernelBuilder(op).equal(
                      firstThread, KernelBuilder(op).number(range.first)));
    }
  }
  countPhases(coroutines, progress);
  kernel.setThreads({static_cast<int32_t>(groupSize)});
}

/// Reports an op that waits for threads of other groups in an unknown way.
static bool cannotLower(Operation *op) {
  Synchronization sync = getSynchronization(op);
  auto vote = dyn_cast<BarrierVoteOp>(op);
  if (sync.peers == Peers::None || isa<BarrierOp, AccessOpInterface>(op) ||
      (isa<PhaseArriveOp, PhaseCommitOp, PhaseWaitOp>(op) &&
       MBarrier::of(op).getDeclaration()) ||
      (vote && !vote.getThreads()) ||
      (sync.peers == Peers::Warp && !sync.ordersMemory))
    return false;
  op->emitOpError("cannot run on a CPU in a block whose threads signal each "
                  "other");
  return true;
}

static LogicalResult formCoroutines(KernelOp kernel) {
  if (contains(kernel, llvm::IsaPred<CoroutinesOp>))
    return success();
  Signals signals(kernel);
  if (signals.empty()) {
    // No thread uses these.
    for (DeclareMBarriersOp barriers : collect<DeclareMBarriersOp>(kernel))
      barriers.erase();
    return success();
  }
  if (failed(requireExpanded(kernel)) ||
      failed(requireIndexed(kernel, /*allowSuspensions=*/true)) ||
      contains(kernel, cannotLower))
    return failure();

  DenseSet<Operation *> ownTiles;
  for (ParallelOp loop : getOutermostLoops(kernel))
    for (AllocOp tile : collect<AllocOp>(loop))
      ownTiles.insert(tile);
  dealThreadBoundLoops(kernel, /*isLockstep=*/false);
  if (failed(converge(kernel)))
    return failure();
  expandCommits(kernel);
  CoroutineBuilder(kernel, chooseGroupSize(kernel, signals.splitsWarps()))
      .run(ownTiles);
  return success();
}

namespace {

struct FormCoroutinesPass : tile::impl::FormCoroutinesBase<FormCoroutinesPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(formCoroutines(kernel)))
        return signalPassFailure();
  }
};

} // namespace
