//===- WarpReductions.cpp - Combine values across lanes -------------------===//
//
// One `redux` combines integers of up to 32 bits. Other types take a butterfly:
//
//   for step in [0, 5)  x += shuffle_xor(x, 16 >> step)
//
// A butterfly passes partial results through every lane. So where some lanes
// are absent, each of the others reads all the values in turn instead.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/WarpReductions.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Accumulators.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t allLanes = -1;

static bool hasInstruction(Type element) {
  return element.isInteger() && element.getIntOrFloatBitWidth() <= 32;
}

static Value buildInstruction(KernelBuilder &b, Combiner combiner, Type element,
                              Value value, Value members) {
  // For integers, which have no NaN, each pair of extremes is the same.
  if (combiner == Combiner::Minimum || combiner == Combiner::Maximum)
    combiner = combiner == Combiner::Minimum ? Combiner::Min : Combiner::Max;
  Type i32 = b.getI32Type();
  Value total = ReduxOp::create(b, combiner, b.convert(value, element, i32),
                                members, element.isUnsignedInteger(32));
  return b.convert(total, i32, element);
}

/// A loop that replaces `start` by `next(counter, sofar)` on each trip.
static scf::ForOp buildFold(KernelBuilder &b, int64_t trips, StringRef name,
                            Value start,
                            function_ref<Value(Value, Value)> next) {
  Value zero = b.i32(0);
  Value limit = b.i32(trips);
  auto loop = scf::ForOp::create(b, zero, limit, b.i32(1), start);
  loop.getInductionVar().setLoc(withName(b.getLoc(), name));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(b,
                       next(loop.getInductionVar(), loop.getRegionIterArg(0)));
  return loop;
}

/// One loop for each run of consecutive bits in `laneBits`.
static Value buildButterfly(KernelBuilder &b, Combiner combiner, Type element,
                            Value value, uint32_t laneBits) {
  auto exchange = [&](Value sofar, Value distance) {
    return b.combine(combiner, element, sofar,
                     ShuffleOp::create(b, ShuffleKind::Xor, sofar, distance,
                                       warpSize, b.i32(allLanes)));
  };
  while (laneBits != 0) {
    int skipped = llvm::countl_zero(laneBits);
    int steps = llvm::countl_one(laneBits << skipped);
    uint32_t farthest = llvm::bit_floor(laneBits);
    laneBits &= (farthest >> (steps - 1)) - 1;
    if (steps == 1) {
      value = exchange(value, b.i32(farthest));
      continue;
    }
    scf::ForOp loop =
        buildFold(b, steps, "step", value, [&](Value step, Value sofar) {
          return exchange(sofar,
                          b.binary<arith::ShRSIOp>(b.i32(farthest), step));
        });
    loop->setAttr(attr::unroll, b.getUnitAttr());
    value = loop.getResult(0);
  }
  return value;
}

static Value buildGather(KernelBuilder &b, Combiner combiner, Type element,
                         Value value, Value members) {
  Value neutral = buildNeutral(b, combiner, element);
  auto addLane = [&](Value lane, Value sofar) {
    Value bit = b.binary<arith::AndIOp>(b.binary<arith::ShRSIOp>(members, lane),
                                        b.i32(1));
    // What a shuffle reads from an absent lane is unspecified.
    Value read = ShuffleOp::create(b, ShuffleKind::Index, value, lane, warpSize,
                                   members);
    return b.combine(combiner, element, sofar,
                     b.select(b.equal(bit, b.i32(1)), read, neutral));
  };
  return buildFold(b, warpSize, "lane", neutral, addLane).getResult(0);
}

Value tile::buildLaneReduction(KernelBuilder &b, Combiner combiner,
                               Type element, Value value, int64_t laneBits) {
  if (laneBits == warpSize - 1 && hasInstruction(element))
    return buildInstruction(b, combiner, element, value, b.i32(allLanes));
  return buildButterfly(b, combiner, element, value, laneBits);
}

Value tile::buildWarpReduction(KernelBuilder &b, Combiner combiner,
                               Type element, Value value, Value members) {
  if (hasInstruction(element))
    return buildInstruction(b, combiner, element, value, members);
  if (getConstantIntValue(members) == allLanes)
    return buildButterfly(b, combiner, element, value, warpSize - 1);
  auto branch = scf::IfOp::create(b, value.getType(),
                                  b.equal(members, b.i32(allLanes)), true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(
      b, buildButterfly(b, combiner, element, value, warpSize - 1));
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, buildGather(b, combiner, element, value, members));
  return branch.getResult(0);
}
