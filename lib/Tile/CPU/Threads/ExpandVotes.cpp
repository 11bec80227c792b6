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

template <typename Op>
static void expandEach(KernelOp kernel, Value self) {
  for (Op op : collect<Op>(kernel)) {
    op.replaceAllUsesWith(
        KernelBuilder(op).named(expand(op, kernel, self), getName(op)));
    op.erase();
  }
}

void tile::expandWarpVotes(KernelOp kernel, Value self) {
  expandEach<WarpVoteOp>(kernel, self);
  expandEach<WarpReduceOp>(kernel, self);
}
