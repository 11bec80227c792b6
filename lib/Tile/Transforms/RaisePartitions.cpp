//===- RaisePartitions.cpp - Make ranges of warps explicit ----------------===//
//
// Before, with 96 threads:         After:
//   if (thread < 64) A               tile.partition warps(0 to 2) A
//   else if (n > 0) B                tile.partition warps(2 to 3) if (n > 0) B
//
// In a handoff (see Analysis/Signals.h), a barrier of the whole block would
// deadlock. So there even `if (thread == 32) C` goes into the partition of the
// warps that may take it, and any barrier that C needs waits for those alone.
//
// Runs after early exits are lowered, which adds conditions of its own.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Signals.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_RAISEPARTITIONS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Code, and the tests that lead to it.
struct Arm {
  Block *body;
  SmallVector<Test> tests;
  /// The warps that it goes to, if not to all of those around it.
  std::optional<Partition> partition;
  /// Whether all of those warps run it together.
  bool isWhole = false;
};

/// What holds for the ops of a block.
struct Context {
  bool isWhole;
  bool isInHandoff;
};

class Raiser {
public:
  explicit Raiser(KernelOp kernel);
  void visit(Block *block, Context context);

private:
  void gatherArms(scf::IfOp branch, ArrayRef<Test> path, bool flattens,
                  Operation *root, SmallVector<Arm> &arms);
  void choosePartition(Arm &arm, Partition around, bool isInHandoff);
  void raise(scf::IfOp branch, Context context);

  KernelOp kernel;
  Partitions partitions;
  /// The statements of the handoffs, found before any is rewritten.
  DenseSet<Operation *> handoffs;
};

} // namespace

Raiser::Raiser(KernelOp kernel) : kernel(kernel), partitions(kernel) {
  Signals signals(kernel);
  if (!signals.empty())
    kernel.getBody()->walk([&](Operation *op) {
      if (signals.findHandoff(op))
        handoffs.insert(op);
    });
}

/// With `flattens`, an arm that only branches again, as an `elif` does, gives
/// its own arms instead. What their tests need moves to before `root`. But a
/// partition with no roles inside stays whole, so that its branches are
/// ordered.
void Raiser::gatherArms(scf::IfOp branch, ArrayRef<Test> path, bool flattens,
                        Operation *root, SmallVector<Arm> &arms) {
  auto isBranch = [&](Operation &op) {
    return isa<scf::IfOp>(op) && op.getNumResults() == 0 &&
           partitions.diverges(&op);
  };
  for (Region &region : branch->getRegions()) {
    if (region.empty() || region.front().without_terminator().empty())
      continue;
    auto ops = region.front().without_terminator();
    SmallVector<Test> tests(path);
    tests.push_back({branch.getCondition(), region.getRegionNumber() == 0});
    auto staysWhole = [&] {
      Arm arm{&region.front(), tests, std::nullopt};
      choosePartition(arm, Partition::around(root), /*isInHandoff=*/true);
      return arm.isWhole && llvm::count_if(ops, isBranch) > 1 &&
             llvm::none_of(ops,
                           [](Operation &op) { return isRoleOfItsOwn(&op); });
    };
    if (!flattens || staysWhole() || !llvm::all_of(ops, [&](Operation &op) {
          return isBranch(op) || isPure(&op);
        })) {
      arms.push_back({&region.front(), tests, std::nullopt});
      continue;
    }
    for (Operation &op : llvm::make_early_inc_range(ops)) {
      if (isBranch(op))
        gatherArms(cast<scf::IfOp>(op), tests, flattens, root, arms);
      else
        op.moveBefore(root);
    }
  }
}

/// The threads that may do anything in `block` that another could notice.
static ThreadSet findActors(KernelOp kernel, Block *block) {
  ThreadSets sets;
  ThreadSet actors(kernel.getThreadCount());
  block->walk([&](Operation *op) {
    if (op->getNumRegions() == 0 && !isMemoryEffectFree(op) &&
        !isa<AllocOp, LoadOp>(op))
      actors |= sets.getThreads(op);
  });
  return actors;
}

void Raiser::choosePartition(Arm &arm, Partition around, bool isInHandoff) {
  ThreadSet threads = getThreadSet(kernel, around);
  SmallVector<Test> rest;
  for (Test test : arm.tests)
    applyTest(test, threads, rest);
  if (threads.none())
    return;
  Partition hull = getHull(threads);
  arm.isWhole = hull.size == threads.count() &&
                (hull.size % warpSize == 0 || hull == around || isInHandoff) &&
                llvm::none_of(rest, [&](Test test) {
                  return partitions.getUniformity().isVarying(test.condition);
                });
  if (arm.isWhole) {
    arm.tests = rest;
  } else {
    threads = isInHandoff ? findActors(kernel, arm.body) : ThreadSet();
    hull = threads.any() ? getHull(threads) : around;
  }
  if (hull != around)
    arm.partition = hull;
}

/// Takes the warps that `outer` lacks out of the partitions inside it.
static void narrowInnerPartitions(PartitionOp outer) {
  for (PartitionOp inner : collect<PartitionOp>(outer)) {
    inner.setFirst(std::max(inner.getFirst(), outer.getFirst()));
    inner.setEnd(std::min(inner.getEnd(), outer.getEnd()));
    if (inner.getFirst() >= inner.getEnd())
      inner.erase();
  }
}

/// Moves the code of `arm` to `b`, and returns the block that it is then in.
static Block *buildArm(KernelBuilder &b, const Arm &arm) {
  OpBuilder::InsertionGuard guard(b);
  if (arm.partition)
    b.setInsertionPointToStart(buildPartition(b, *arm.partition).getBody());
  Value isTaken = arm.partition ? Value() : b.boolean(true);
  for (auto [condition, holds] : arm.tests)
    isTaken = b.both(isTaken, holds ? condition : b.negate(condition));
  Block *result = nullptr;
  b.when(isTaken, [&] {
    result = b.getInsertionBlock();
    b.take(arm.body);
  });
  if (arm.partition)
    narrowInnerPartitions(
        cast<PartitionOp>(b.getInsertionBlock()->getParentOp()));
  return result;
}

void Raiser::raise(scf::IfOp branch, Context context) {
  SmallVector<Arm> arms;
  if (branch.getNumResults() == 0 && (context.isWhole || context.isInHandoff))
    gatherArms(branch, {}, context.isInHandoff, branch, arms);
  for (Arm &arm : arms)
    choosePartition(arm, Partition::around(branch), context.isInHandoff);
  if (llvm::none_of(
          arms, [](const Arm &arm) { return arm.partition || arm.isWhole; })) {
    for (Region &region : branch->getRegions())
      for (Block &inner : region)
        visit(&inner, {false, context.isInHandoff});
    return;
  }
  KernelBuilder b(branch);
  for (Arm &arm : arms) {
    arm.body = buildArm(b, arm);
    visit(arm.body, {context.isWhole && arm.isWhole, context.isInHandoff});
  }
  branch.erase();
}

void Raiser::visit(Block *block, Context context) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(*block))) {
    if (isa<ParallelOp>(op))
      continue;
    Context inner{context.isWhole,
                  context.isInHandoff || handoffs.contains(op)};
    bool diverges = partitions.diverges(op);
    if (diverges && isa<scf::IfOp>(op)) {
      raise(cast<scf::IfOp>(op), inner);
      continue;
    }
    inner.isWhole &= !diverges;
    for (Region &region : op->getRegions())
      for (Block &body : region)
        visit(&body, inner);
  }
}

static void raisePartitions(KernelOp kernel) {
  if (!contains(kernel, llvm::IsaPred<ThreadIdOp>))
    return;
  // A partition has no results. A branch keeps its own if it can do without
  // one.
  Partitions partitions(kernel);
  SmallVector<scf::IfOp> branches = collect<scf::IfOp>(kernel);
  llvm::erase_if(branches, [&](scf::IfOp branch) {
    return branch.getNumResults() == 0 || !partitions.diverges(branch) ||
           branch->getParentOfType<ParallelOp>() ||
           !contains(branch, [](Operation *op) {
             Synchronization sync = getSynchronization(op);
             return op->hasTrait<Collective>() ||
                    (sync.isRendezvous && sync.ordersMemory);
           });
  });
  llvm::for_each(branches, demoteResults);
  Raiser(kernel).visit(kernel.getBody(), {true, false});
}

namespace {

struct RaisePartitionsPass
    : tile::impl::RaisePartitionsBase<RaisePartitionsPass> {
  void runOnOperation() override {
    llvm::for_each(collect<KernelOp>(getOperation()), raisePartitions);
  }
};

} // namespace
