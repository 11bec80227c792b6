//===- ScheduleCoroutines.cpp - Resume a block's coroutines in turn -------===//
//
// Before:                          After:
//   tile_machine.coroutines 2        do
//     A                                for group in 0..2
//     tile_machine.suspend               states[group] = resume(states[group])
//     B                                every few rounds, assert progress
//                                    while (any state is not the end)
//
// Where a coroutine may be waiting for another block, the whole block suspends
// in place of that assert, and the scheduler of blocks judges its progress.
//
// Runs after threads are lowered, so a suspension is in scalar control flow.
//
//===----------------------------------------------------------------------===//

#include "Coroutines/StateMachine.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SCHEDULECOROUTINES
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct TileFrame : Frame {
  Value allocate(KernelBuilder &b, Type type, const Twine &name) override {
    return b.alloc({}, type, Scope::Local, name);
  }
  Value load(KernelBuilder &b, Type, Value slot) override {
    return b.load(slot);
  }
  void store(KernelBuilder &b, Value value, Value slot) override {
    b.store(value, slot);
  }
};

/// A suspension at which a deadlock may be reported.
struct Site {
  Location loc;
  StringAttr reason;
  bool isForBlocks;
};

class Scheduler {
public:
  explicit Scheduler(CoroutinesOp op);
  void run();

private:
  Value allocCounter(StringRef name);
  void resume(Value group);
  void judgeProgress();

  CoroutinesOp op;
  KernelBuilder b;
  int64_t patience;
  /// A later site is the better one to report, and the first stands for all
  /// that give no reason.
  SmallVector<Site> sites;
  DenseMap<Operation *, int64_t> ranks;
  Value progress, blockProgress;
  Value states, live, rounds, bestSite;
};

} // namespace

Scheduler::Scheduler(CoroutinesOp op) : op(op), b(op) {
  SmallVector<SuspendOp> suspensions = collect<SuspendOp>(op);
  patience = getPatience(suspensions.size());
  sites.push_back({op.getLoc(), b.getStringAttr(""), false});
  // A block that waits for another is not deadlocked by itself.
  for (bool isForBlocks : {false, true})
    for (SuspendOp suspend : llvm::reverse(suspensions))
      if (suspend.getForBlocks() == isForBlocks &&
          (isForBlocks || suspend.getReason())) {
        ranks[suspend] = static_cast<int64_t>(sites.size());
        sites.push_back({suspend.getLoc(),
                         b.getStringAttr(suspend.getReason().value_or("")),
                         isForBlocks});
      }
  progress = getProgressFlag(op->getParentOfType<KernelOp>());
}

/// Gives `tile` an element for each group, outside the loop over them.
static void spreadOverGroups(AllocOp tile, int64_t groups, Value group) {
  SmallVector<Value> buffers{tile};
  for (size_t next = 0; next < buffers.size(); ++next) {
    Value buffer = buffers[next];
    auto type = cast<MemRefType>(buffer.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape.insert(shape.begin(), groups);
    buffer.setType(getTileType(shape, type.getElementType(), Scope::Shared));
    for (Operation *user : llvm::to_vector(buffer.getUsers())) {
      if (auto view = dyn_cast<ViewOp>(user)) {
        buffers.push_back(view);
        continue;
      }
      auto access = cast<AccessOpInterface>(user);
      SmallVector<Value> indices{group};
      llvm::append_range(indices, access.getIndices());
      access.getIndicesMutable().assign(indices);
    }
  }
}

Value Scheduler::allocCounter(StringRef name) {
  Value variable = b.alloc({}, b.getI32Type(), Scope::Local, name);
  b.store(b.i32(0), variable);
  return variable;
}

void Scheduler::resume(Value group) {
  op.getBody()->getArgument(0).replaceAllUsesWith(group);
  Value state = b.load(states, group);
  TileFrame frame;
  Value next = buildResumption(
      b, op.getBody(), state, frame, [&](KernelBuilder &at, SuspendOp suspend) {
        if (int64_t rank = ranks.lookup(suspend))
          at.store(at.max(at.load(bestSite), at.number(rank)), bestSite);
      });
  b.store(next, states, group);
  b.store(b.either(b.load(live), next), live);
  noteProgress(b, progress,
               b.both(b.equal(next, b.number(endState)),
                      b.less(b.number(endState), state)));

  for (AllocOp tile :
       llvm::to_vector(b.getInsertionBlock()->getOps<AllocOp>())) {
    spreadOverGroups(tile, op.getCount(), group);
    tile->moveBefore(states.getDefiningOp());
  }
}

void Scheduler::judgeProgress() {
  Value hasMoved = b.less(b.number(0), b.load(progress));
  if (blockProgress)
    noteProgress(b, blockProgress, hasMoved);
  Value best = b.load(bestSite);
  for (size_t rank = 0; rank < sites.size(); ++rank) {
    const Site &site = sites[rank];
    KernelBuilder at(site.loc, b);
    Value isHere = at.equal(best, at.number(static_cast<int64_t>(rank)));
    if (site.isForBlocks)
      at.when(isHere,
              [&] { SuspendOp::create(at, blockProgress, true, site.reason); });
    else
      AssertOp::create(at, at.either(hasMoved, at.negate(isHere)),
                       describeDeadlock(site.loc, site.reason,
                                        "no thread of its block can go on"));
  }
  for (Value variable : {progress, rounds, bestSite})
    b.store(b.i32(0), variable);
}

void Scheduler::run() {
  if (sites.back().isForBlocks)
    blockProgress =
        b.alloc({}, b.getI32Type(), Scope::Shared, "block_progress");
  OpFoldResult groups = b.number(op.getCount());
  states = b.alloc(op.getCount(), b.getI32Type(), Scope::Shared, "states");
  b.parallel(groups, [&](ValueRange group) {
    b.store(b.i32(startState), states, group);
  });
  live = allocCounter("live");
  rounds = allocCounter("rounds");
  bestSite = allocCounter("waits_at");
  noteProgress(b, progress);

  auto loop = scf::WhileOp::create(b, TypeRange(), ValueRange());
  b.createBlock(&loop.getBefore());
  b.store(b.i32(0), live);
  b.loop(b.number(0), groups, "group", [&](Value group) { resume(group); });
  scf::ConditionOp::create(b, b.less(b.number(0), b.load(live)), ValueRange());
  b.createBlock(&loop.getAfter());
  Value count = b.add(b.load(rounds), b.number(1));
  b.store(count, rounds);
  b.when(b.equal(count, b.number(patience)), [&] { judgeProgress(); });
  scf::YieldOp::create(b);
  op.erase();
}

/// Reports an op that keeps a coroutine from being cut.
static bool cannotCut(Operation *op) {
  auto isGroupsTile = [](Value operand) {
    auto tile = isa<MemRefType, SliceType>(operand.getType())
                    ? getStorage(operand).getDefiningOp<AllocOp>()
                    : nullptr;
    return tile && tile->getParentOfType<CoroutinesOp>() &&
           !tile->getParentOfType<ParallelOp>();
  };
  bool isUnindexed = !isa<AccessOpInterface, ViewOp>(op) &&
                     llvm::any_of(op->getOperands(), isGroupsTile);
  bool hasVector =
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
  if (!isUnindexed && !hasVector && !isa<ThreadIdOp, BarrierOp>(op))
    return false;
  op->emitOpError("cannot be in a coroutine that is ready to schedule");
  return true;
}

namespace {

struct ScheduleCoroutinesPass
    : tile::impl::ScheduleCoroutinesBase<ScheduleCoroutinesPass> {
  void runOnOperation() override {
    for (CoroutinesOp op : collect<CoroutinesOp>(getOperation())) {
      if (contains(op, cannotCut) || failed(requireResumable(op)))
        return signalPassFailure();
      Scheduler(op).run();
    }
  }
};

} // namespace
