//===- GridCounter.cpp - Grid barriers at which blocks wait ---------------===//

#include "GridCounter.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Programs.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `value` is arithmetic on the index of a block. What a block loads is
/// the author's to keep equal in all of them.
static bool followsBlock(Value value, KernelOp kernel) {
  return !walkInputs(value, [&](Value input) {
    if (input.getDefiningOp<LoadOp>())
      return WalkResult::skip();
    return WalkResult(
        failure(llvm::is_contained(kernel.getCoordinates(), input)));
  });
}

/// Whether some threads or blocks may reach `op` while others do not.
static bool isForSome(Operation *op, KernelOp kernel,
                      const Uniformity &uniformity) {
  if (uniformity.findDivergence(op))
    return true;
  for (op = op->getParentOp(); op != kernel; op = op->getParentOp()) {
    auto loop = dyn_cast<scf::WhileOp>(op);
    Operation *chooser = loop ? loop.getConditionOp() : op;
    if (isa<ParallelOp, PartitionOp>(op) ||
        llvm::any_of(chooser->getOperands(), [&](Value operand) {
          return followsBlock(operand, kernel);
        }))
      return true;
  }
  return false;
}

static LogicalResult requireEveryThread(KernelOp kernel) {
  Uniformity uniformity(kernel);
  SmallVector<LeaveOp> exits = collect<LeaveOp>(kernel);
  for (GridBarrierOp barrier : collect<GridBarrierOp>(kernel)) {
    auto skipsIt = [&](LeaveOp exit) {
      return exit.getLabel().getParentBlock()->findAncestorOpInBlock(
                 *barrier) &&
             isForSome(exit, kernel, uniformity);
    };
    if (isForSome(barrier, kernel, uniformity) || llvm::any_of(exits, skipsIt))
      return barrier.emitError(
          "every thread of every block must reach a barrier for the whole "
          "grid, so it cannot be in a parallel loop, nor where the index of a "
          "block or a thread decides a branch, a loop or an early exit");
  }
  return success();
}

/// Adds the counter, and a launch that zeroes it.
static Value addCounter(KernelOp kernel) {
  KernelBuilder b(kernel);
  Value counter = b.named(
      EmptyOp::create(b, MemRefType::get(1, b.getI64Type()), ValueRange()),
      "grid_arrivals");
  auto launch = KernelOp::create(b, ValueRange(), ArrayRef<int64_t>{1},
                                 ArrayRef<int32_t>{1});
  b.createBlock(&launch.getRegion(), {}, b.getI32Type(), b.getLoc());
  b.store(b.i64(0), counter, b.i32(0));
  return counter;
}

/// The counter only grows. No block can arrive twice before all have arrived
/// once, so a barrier is complete at the next multiple of the number of blocks.
static void wait(GridBarrierOp barrier, KernelOp kernel, Value counter) {
  KernelBuilder b(barrier);
  auto update = [&](Combiner combiner, int64_t value, MemoryOrder order) {
    AtomicOp atomic = b.atomic(combiner, b.i64(value), counter, b.i32(0));
    atomic.setOrder(order);
    return atomic.getResult();
  };
  b.barrier();
  b.when(b.equal(buildLinearThreadId(b, kernel), b.number(0)), [&] {
    Value blocks = b.i64(1);
    for (OpFoldResult extent : kernel.getExtents())
      blocks = b.mul(blocks, b.max(extent, b.number(1)));
    Value ticket = update(Combiner::Add, 1, MemoryOrder::AcqRel);
    Value goal = b.named(b.add(b.sub(ticket, b.rem(ticket, blocks)), blocks),
                         "complete_at");
    auto loop = scf::WhileOp::create(b, TypeRange(), ValueRange());
    OpBuilder::InsertionGuard guard(b);
    b.createBlock(&loop.getBefore());
    Value arrivals = update(Combiner::Or, 0, MemoryOrder::Acquire);
    scf::ConditionOp::create(b, b.less(arrivals, goal), ValueRange());
    b.createBlock(&loop.getAfter());
    scf::YieldOp::create(b);
  });
  b.barrier();
  barrier.erase();
}

LogicalResult tile::waitOnGridCounter(KernelOp kernel) {
  if (failed(requireEveryThread(kernel)))
    return failure();
  Value counter = addCounter(kernel);
  for (GridBarrierOp barrier : collect<GridBarrierOp>(kernel))
    wait(barrier, kernel, counter);
  kernel->setAttr(attr::cooperative, UnitAttr::get(kernel.getContext()));
  return success();
}
