//===- LowerBlockVotes.cpp - Turn a block's votes into barriers -----------===//
//
// Before:
//   %n = tile.block_vote count %found
// After, on a GPU:                        On a CPU:
//   %n = tile_machine.barrier_vote          tile.fill %votes, %zero
//          %found count                     tile.accumulate add %found,
//          %votes[]
//                                           tile.barrier
//                                           %n = tile.load %votes[]
//
// `all` is asked as "does it fail in any", so a thread that takes no part
// always counts as false. Runs before collectives are expanded and barriers
// inserted.
//
//===----------------------------------------------------------------------===//

#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERBLOCKVOTES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The number of threads in which `condition` holds, as `type`.
static Value countInMemory(KernelBuilder &b, Value condition, Type type) {
  Type i32 = b.getI32Type();
  Value votes = b.alloc({}, i32, Scope::Shared, "votes");
  FillOp::create(b, votes, b.i32(0));
  b.accumulate(Combiner::Add, b.convert(condition, b.getI1Type(), i32), votes);
  b.barrier();
  return b.convert(b.load(votes), i32, type);
}

static void lower(BlockVoteOp op) {
  KernelBuilder b(op);
  bool isAll = op.getKind() == VoteKind::All;
  Value condition = op.getCondition();
  if (isAll)
    condition = b.negate(condition);
  Value result =
      TargetAttr::lookup(op).isGPU()
          ? BarrierVoteOp::create(b, condition, IntegerAttr(), IntegerAttr(),
                                  op.getKind() == VoteKind::Count)
          : countInMemory(b, condition, op.getType());
  op.replaceAllUsesWith(
      b.named(isAll ? b.negate(result) : result, getName(op)));
  op.erase();
}

namespace {

struct LowerBlockVotesPass
    : tile::impl::LowerBlockVotesBase<LowerBlockVotesPass> {
  void runOnOperation() override {
    llvm::for_each(collect<BlockVoteOp>(getOperation()), lower);
  }
};

} // namespace
