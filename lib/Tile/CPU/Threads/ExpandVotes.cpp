//===- ExpandVotes.cpp - Combine a warp's values in memory ----------------===//
//
// Before:
//   %sum = tile.warp_reduce add %x
// After:
//   tile.parallel (%w, %l) in (warps, 32)  lanes[w * 32 + l] = -0.0
//   lanes[self] = x
//   tile.parallel (%w, %l) in (warps, 16)
//     lanes[w * 32 + l] += lanes[w * 32 + l + 16]
//   ... and so on for 8, 4, 2 and 1
//   %sum = lanes[self / 32 * 32]
//
// A lane that is absent leaves the neutral value. No barrier is needed, because
// threads in lockstep all reach a parallel loop before it runs.
//
//===----------------------------------------------------------------------===//

#include "Threads/ExpandVotes.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Accumulators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

static Value reduceInMemory(KernelBuilder &b, KernelOp kernel, Value self,
                            Combiner combiner, Type element, Value value) {
  int64_t warps = llvm::divideCeilSigned(kernel.getThreadCount(), warpSize);
  Value lanes = b.alloc(warps * warpSize, element, Scope::Shared, "lanes");
  auto forEachLane = [&](int64_t count, function_ref<void(Value)> body) {
    b.parallel({b.number(warps), b.number(count)}, [&](ValueRange at) {
      body(b.add(b.mul(at[0], b.number(warpSize)), at[1]));
    });
  };
  forEachLane(warpSize, [&](Value lane) {
    b.store(buildNeutral(b, combiner, element), lanes, lane);
  });
  b.store(value, lanes, self);
  for (int64_t distance = warpSize / 2; distance > 0; distance /= 2)
    forEachLane(distance, [&](Value lane) {
      Value own = b.load(lanes, lane);
      Value other = b.load(lanes, b.add(lane, b.number(distance)));
      b.store(b.combine(combiner, element, own, other), lanes, lane);
    });
  Value warp = b.div(self, b.number(warpSize));
  return b.load(lanes, b.mul(warp, b.number(warpSize)));
}

static Value expand(WarpReduceOp op, KernelOp kernel, Value self) {
  KernelBuilder b(op);
  Type own = op.getElementType();
  Type wide = getAccumulatorType(op.getCombiner(), own, own);
  Value value = b.convert(op.getValue(), own, wide);
  return b.convert(
      reduceInMemory(b, kernel, self, op.getCombiner(), wide, value), wide,
      own);
}

static Value expand(WarpVoteOp op, KernelOp kernel, Value self) {
  KernelBuilder b(op);
  if (op.getKind() == VoteKind::Ballot &&
      matchPattern(op.getCondition(), m_One()) &&
      kernel.getThreadCount() % warpSize == 0 &&
      !Uniformity(kernel).findDivergence(op))
    return b.i32(-1);
  Type i32 = b.getI32Type();
  Value bit = b.convert(op.getCondition(), b.getI1Type(), i32);
  if (op.getKind() == VoteKind::Ballot)
    bit = b.binary<arith::ShLIOp>(bit, b.rem(self, b.number(warpSize)));
  Combiner combiner =
      op.getKind() == VoteKind::All ? Combiner::And : Combiner::Or;
  return b.convert(reduceInMemory(b, kernel, self, combiner, i32, bit), i32,
                   op.getType());
}

/// Each lane compares its value with those of all 32, present or not.
static Value expand(WarpMatchOp op, KernelOp kernel, Value self) {
  KernelBuilder b(op);
  Value present =
      WarpVoteOp::create(b, VoteKind::Ballot, b.boolean(true)).getResult();
  int64_t count = llvm::alignTo(kernel.getThreadCount(), warpSize);
  Type type = op.getValue().getType();
  Value keys = b.alloc(count, type, Scope::Shared, "keys");
  Value peers = b.alloc(count, b.getI32Type(), Scope::Shared, "peers");
  b.parallel(b.number(count), [&](ValueRange at) {
    b.store(b.constant(type, 0), keys, at);
    b.store(b.i32(0), peers, at);
  });
  b.store(op.getValue(), keys, self);
  b.parallel(b.number(count / warpSize), [&](ValueRange warp) {
    Value first = b.mul(warp[0], b.number(warpSize));
    b.loop(b.number(0), b.number(warpSize), "other", [&](Value other) {
      Value key = b.load(keys, b.add(first, other));
      Value bit = b.binary<arith::ShLIOp>(b.i32(1), other);
      b.loop(b.number(0), b.number(warpSize), "lane", [&](Value lane) {
        Value at = b.add(first, lane);
        Value isSame = b.equal(b.load(keys, at), key);
        Value found = b.select(isSame, bit, b.i32(0));
        b.store(b.either(b.load(peers, at), found), peers, at);
      });
    });
  });
  return b.binary<arith::AndIOp>(b.load(peers, self), present);
}

template <typename Op>
static void expandEach(KernelOp kernel, Value self) {
  for (Op op : collect<Op>(kernel)) {
    op.replaceAllUsesWith(
        KernelBuilder(op).named(expand(op, kernel, self), getName(op)));
    op.erase();
  }
}

void tile::expandWarpVotes(KernelOp kernel, Value self) {
  // First, since it leaves a vote.
  expandEach<WarpMatchOp>(kernel, self);
  expandEach<WarpVoteOp>(kernel, self);
  expandEach<WarpReduceOp>(kernel, self);
}
