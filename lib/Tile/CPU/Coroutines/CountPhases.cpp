//===- CountPhases.cpp - Memory barriers among coroutines -----------------===//
//
// Before:                             After:
//   tile.mbarriers %b arrivals [128]    b[0] = 0, before the coroutines
//   tile.mbarrier_arrive %b[0]          b[0] += 1, in each thread
//   tile.mbarrier_wait %b[0] parity(p)  while (b[0] / 128 % 2 == p % 2) suspend
//
// A barrier's element counts all its arrivals so far, which gives both its
// phase and what that phase lacks. No bytes are ever due, since a CPU's copies
// are complete at once.
//
//===----------------------------------------------------------------------===//

#include "Coroutines/CountPhases.h"
#include "Coroutines/Suspension.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/MBarriers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

static void checkIndex(Operation *op, MBarrier barrier) {
  auto count =
      static_cast<int64_t>(barrier.getDeclaration().getArrivals().size());
  IndexAnalysis analysis;
  LinearExpr index = analysis.getExpr(barrier.index);
  if (analysis.isNonNegative(index, op->getBlock()) &&
      analysis.isNonNegative(LinearExpr(count - 1) - index, op->getBlock()))
    return;
  KernelBuilder b(op);
  AssertOp::create(
      b, b.compare(KernelBuilder::Predicate::ult, barrier.index, b.i32(count)),
      describePlace(op->getLoc()) + "this index is outside the " +
          std::to_string(count) + " barriers of " +
          describe(barrier.tile, "its tile"));
}

static Value buildArrivals(KernelBuilder &b, MBarrier barrier) {
  ArrayRef<int32_t> all = barrier.getDeclaration().getArrivals();
  Value arrivals = b.i64(all.front());
  for (auto [index, count] : llvm::enumerate(all))
    if (count != all.front())
      arrivals = b.select(
          b.equal(barrier.index, b.number(static_cast<int64_t>(index))),
          b.i64(count), arrivals);
  return arrivals;
}

static std::string describeWait(MBarrier barrier) {
  std::string reason =
      "for a phase of " + describe(barrier.tile, "a memory barrier");
  ArrayRef<int32_t> all = barrier.getDeclaration().getArrivals();
  if (llvm::all_equal(all))
    reason += ", which takes " + std::to_string(all.front()) +
              (all.front() == 1 ? " arrival" : " arrivals");
  return reason;
}

static void lowerWait(PhaseWaitOp op, Value progress) {
  MBarrier barrier = MBarrier::of(op);
  KernelBuilder b(op);
  // The coroutine's own threads may be those that arrive.
  b.barrier();
  auto loop = scf::WhileOp::create(b, TypeRange(), ValueRange());
  b.createBlock(&loop.getBefore());
  Value phase = b.named(
      b.div(b.load(barrier.tile, barrier.index), buildArrivals(b, barrier)),
      "phase");
  Value isOver = b.binary<arith::AndIOp>(
      b.binary<arith::XOrIOp>(phase, op.getParity()), b.number(1));
  scf::ConditionOp::create(b, b.equal(isOver, b.number(0)), ValueRange());
  b.createBlock(&loop.getAfter());
  b.barrier();
  SuspendOp::create(b, progress, /*forBlocks=*/false,
                    b.getStringAttr(describeWait(barrier)));
  scf::YieldOp::create(b);
  b.setInsertionPointAfter(loop);
  b.barrier();
  noteProgress(b, progress);
}

void tile::countPhases(CoroutinesOp coroutines, Value progress) {
  for (Operation *op : collect<Operation *>(coroutines)) {
    MBarrier barrier = MBarrier::of(op);
    if (!barrier)
      continue;
    checkIndex(op, barrier);
    if (auto wait = dyn_cast<PhaseWaitOp>(op)) {
      lowerWait(wait, progress);
    } else {
      KernelBuilder b(op);
      b.atomic(Combiner::Add, b.i64(1), barrier.tile, barrier.index);
    }
    op->erase();
  }
  for (DeclareMBarriersOp op : collect<DeclareMBarriersOp>(coroutines)) {
    KernelBuilder b(op);
    b.setInsertionPoint(coroutines);
    b.parallel(b.number(op.getBarriers().getType().getDimSize(0)),
               [&](ValueRange at) { b.store(b.i64(0), op.getBarriers(), at); });
    op.erase();
  }
}
