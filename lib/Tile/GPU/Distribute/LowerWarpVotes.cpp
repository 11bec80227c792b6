//===- LowerWarpVotes.cpp - Name the lanes that vote ----------------------===//
//
// The hardware's votes and shuffles take a mask of the lanes that run them.
//
// Before:                            After:
//   if (%mine)                         %members = vote ballot %mine mask(-1)
//     %any = tile.warp_vote any %x     if (%mine)
//                                        %any = vote any %x mask(%members)
//
// Runs after --tile-gpu-distribute, when no lane leaves a region early and
// every branch that parts lanes is in the IR. It must run before any pass that
// copies code into both arms of a branch, which would part lanes that vote
// together.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/WarpReductions.h"
#include "Tile/Analysis/WarpUniformity.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Accumulators.h"
#include "Tile/Utils/Programs.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERWARPVOTES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Builds, for a block of IR, the mask of the lanes that run it together.
class Members {
public:
  explicit Members(KernelOp kernel) : kernel(kernel), uniformity(kernel) {}

  Value get(Block *block);

private:
  Value buildLaunched();
  Value build(scf::IfOp branch, Block *arm, Value outer);
  Value build(scf::ForOp loop, Value outer);
  void build(scf::WhileOp loop, Value outer);

  KernelOp kernel;
  WarpUniformity uniformity;
  DenseMap<Block *, Value> masks;
};

} // namespace

static Value buildBallot(KernelBuilder &b, Value condition, Value members) {
  return b.named(VoteSyncOp::create(b, VoteKind::Ballot, condition, members),
                 "members");
}

/// A block's last warp may be short.
Value Members::buildLaunched() {
  KernelBuilder b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  int64_t rest = kernel.getThreadCount() % warpSize;
  if (rest == 0)
    return b.i32(-1);
  Value isInWholeWarp = b.less(buildLinearThreadId(b, kernel),
                               b.number(kernel.getThreadCount() - rest));
  Value whole = b.i32(-1);
  return b.named(
      b.select(isInWholeWarp, whole, b.i32((int64_t(1) << rest) - 1)),
      "members");
}

Value Members::build(scf::IfOp branch, Block *arm, Value outer) {
  KernelBuilder b(branch);
  if (arm == branch.thenBlock())
    return buildBallot(b, branch.getCondition(), outer);
  return buildBallot(b, b.negate(branch.getCondition()), outer);
}

/// On each trip, its lanes find out which of them make the next.
Value Members::build(scf::ForOp loop, Value outer) {
  KernelBuilder b(loop);
  Value looping = b.alloc({}, b.getI32Type(), Scope::Local, "looping");
  Value limit = loop.getUpperBound();
  b.store(buildBallot(b, b.less(loop.getLowerBound(), limit), outer), looping);
  b.setInsertionPointToStart(loop.getBody());
  Value members = b.named(b.load(looping), "members");
  Value next = b.add(loop.getInductionVar(), loop.getStep());
  b.store(buildBallot(b, b.less(next, limit), members), looping);
  return members;
}

void Members::build(scf::WhileOp loop, Value outer) {
  KernelBuilder b(loop);
  Value looping = b.alloc({}, b.getI32Type(), Scope::Local, "looping");
  b.store(outer, looping);
  for (Block *block : {loop.getBeforeBody(), loop.getAfterBody()}) {
    b.setInsertionPointToStart(block);
    masks[block] = b.named(b.load(looping), "members");
  }
  scf::ConditionOp exit = loop.getConditionOp();
  b.setInsertionPoint(exit);
  b.store(buildBallot(b, exit.getCondition(), masks[loop.getBeforeBody()]),
          looping);
}

Value Members::get(Block *block) {
  if (Value known = masks.lookup(block))
    return known;
  Operation *owner = block->getParentOp();
  Value mask = owner == kernel ? buildLaunched() : get(owner->getBlock());
  if (owner == kernel || !uniformity.partsLanes(owner))
    return masks[block] = mask;
  if (auto branch = dyn_cast<scf::IfOp>(owner))
    mask = build(branch, block, mask);
  if (auto loop = dyn_cast<scf::ForOp>(owner))
    mask = build(loop, mask);
  if (auto loop = dyn_cast<scf::WhileOp>(owner)) {
    build(loop, mask);
    return masks.at(block);
  }
  return masks[block] = mask;
}

static Value lower(KernelBuilder &b, Operation *op, Value members) {
  if (auto vote = dyn_cast<WarpVoteOp>(op))
    return vote.getKind() == VoteKind::Ballot &&
                   matchPattern(vote.getCondition(), m_One())
               ? members
               : VoteSyncOp::create(b, vote.getKind(), vote.getCondition(),
                                    members)
                     .getResult();
  if (auto match = dyn_cast<WarpMatchOp>(op))
    return MatchSyncOp::create(b, b.getI32Type(), match.getValue(), members);
  auto reduce = cast<WarpReduceOp>(op);
  Type own = reduce.getElementType();
  Type wide = getAccumulatorType(reduce.getCombiner(), own, own);
  Value value = b.convert(reduce.getValue(), own, wide);
  return b.convert(
      buildWarpReduction(b, reduce.getCombiner(), wide, value, members), wide,
      own);
}

static LogicalResult lowerWarpVotes(KernelOp kernel) {
  SmallVector<Operation *> votes = llvm::filter_to_vector(
      collect<Operation *>(kernel),
      llvm::IsaPred<WarpVoteOp, WarpReduceOp, WarpMatchOp>);
  if (votes.empty())
    return success();
  if (contains(kernel, llvm::IsaPred<BlockOp, ParallelOp, PipelinedOp>))
    return kernel.emitOpError("needs --tile-gpu-distribute first");
  // All masks come first, since the analysis knows only the values of before.
  Members members(kernel);
  SmallVector<Value> masks = llvm::map_to_vector(
      votes, [&](Operation *op) { return members.get(op->getBlock()); });
  for (auto [op, mask] : llvm::zip(votes, masks)) {
    KernelBuilder b(op);
    Value result = op->getResult(0);
    result.replaceAllUsesWith(b.named(lower(b, op, mask), getName(result)));
    op->erase();
  }
  return success();
}

namespace {

struct LowerWarpVotesPass : tile::impl::LowerWarpVotesBase<LowerWarpVotesPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lowerWarpVotes(kernel)))
        return signalPassFailure();
  }
};

} // namespace
