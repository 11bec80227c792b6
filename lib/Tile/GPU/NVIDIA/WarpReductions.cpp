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
#include "Tile/Utils/Accumulators.h"
#include "mlir/IR/TypeUtilities.h"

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

static void combineInto(KernelBuilder &b, Combiner combiner, Value local,
                        ValueRange at, Value other) {
  Value own = b.load(local, at);
  b.store(b.combine(combiner, getElementTypeOrSelf(local), own, other), local,
          at);
}

/// One loop for each run of consecutive bits in `laneBits`.
static void buildButterfly(KernelBuilder &b, Combiner combiner, Value local,
                           ValueRange at, uint32_t laneBits) {
  auto exchange = [&](Value distance) {
    Value own = b.load(local, at);
    Value other = ShuffleOp::create(b, ShuffleKind::Xor, own, distance,
                                    warpSize, b.i32(allLanes));
    combineInto(b, combiner, local, at, b.named(other, "other"));
  };
  while (laneBits != 0) {
    int steps = llvm::countl_one(laneBits << llvm::countl_zero(laneBits));
    uint32_t farthest = llvm::bit_floor(laneBits);
    laneBits &= (farthest >> (steps - 1)) - 1;
    if (steps == 1) {
      exchange(b.i32(farthest));
      continue;
    }
    scf::ForOp loop =
        b.loop(b.number(0), b.number(steps), "step", [&](Value step) {
          exchange(b.binary<arith::ShRSIOp>(b.number(farthest), step));
        });
    loop->setAttr(attr::unroll, b.getUnitAttr());
  }
}

/// Sets the variable `total` from the `value` of each member in turn.
static void buildGather(KernelBuilder &b, Combiner combiner, Value total,
                        Value value, Value members) {
  Value neutral = buildNeutral(b, combiner, getElementTypeOrSelf(total));
  b.store(neutral, total);
  b.loop(b.number(0), b.number(warpSize), "lane", [&](Value lane) {
    Value other = b.named(ShuffleOp::create(b, ShuffleKind::Index, value, lane,
                                            warpSize, members),
                          "other");
    // What a shuffle reads from an absent lane is unspecified.
    Value bit = b.binary<arith::AndIOp>(b.binary<arith::ShRSIOp>(members, lane),
                                        b.number(1));
    other = b.select(b.equal(bit, b.number(1)), other, neutral);
    combineInto(b, combiner, total, {}, other);
  });
}

void tile::reduceElementAcrossLanes(KernelBuilder &b, Combiner combiner,
                                    Value local, ValueRange at,
                                    int64_t laneBits) {
  Type element = getElementTypeOrSelf(local);
  if (laneBits != warpSize - 1 || !hasInstruction(element))
    return buildButterfly(b, combiner, local, at, laneBits);
  Value own = b.load(local, at);
  b.store(buildInstruction(b, combiner, element, own, b.i32(allLanes)), local,
          at);
}

Value tile::buildWarpReduction(KernelBuilder &b, Combiner combiner,
                               Type element, Value value, Value members) {
  if (hasInstruction(element))
    return buildInstruction(b, combiner, element, value, members);
  Value total = b.alloc({}, element, Scope::Local, "total");
  b.store(value, total);
  auto reduceAll = [&] {
    buildButterfly(b, combiner, total, {}, warpSize - 1);
  };
  if (getConstantIntValue(members) == allLanes) {
    reduceAll();
    return b.load(total);
  }
  auto branch = scf::IfOp::create(b, b.equal(members, b.number(allLanes)),
                                  /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  reduceAll();
  b.setInsertionPointToStart(branch.elseBlock());
  buildGather(b, combiner, total, value, members);
  b.setInsertionPointAfter(branch);
  return b.load(total);
}
