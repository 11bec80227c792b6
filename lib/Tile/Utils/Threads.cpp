//===- Threads.cpp - Rewrites of per-thread code for any target -----------===//

#include "Tile/Utils/Threads.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Programs.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::buildRank(KernelBuilder &b, KernelOp kernel, Partition partition) {
  return b.named(
      b.sub(buildLinearThreadId(b, kernel), b.number(partition.first)),
      "thread");
}

void tile::dealIterations(ParallelOp loop, Value self, int64_t threads) {
  dealIterations(loop, self, KernelBuilder(loop).number(threads));
}

void tile::dealIterations(ParallelOp loop, Value self, OpFoldResult threads) {
  KernelBuilder b(loop);
  Value total = b.i32(1);
  for (OpFoldResult extent : loop.getExtents())
    total = b.mul(total, b.max(extent, b.number(0)));
  b.loop(b.number(0), b.ceilDiv(total, threads), "trip", [&](Value trip) {
    Value iteration = b.add(b.mul(trip, threads), self);
    b.when(b.less(iteration, total), [&] {
      for (auto [coordinate, value] :
           llvm::zip(loop.getCoordinates(),
                     b.delinearize(iteration, loop.getExtents())))
        coordinate.replaceAllUsesWith(b.named(
            b.resize(value, coordinate.getType()), getName(coordinate)));
      b.take(loop.getBody());
    });
  });
  loop.erase();
}

SmallVector<Value> tile::gatherThreadIds(KernelOp kernel) {
  SmallVector<ThreadIdOp> uses = collect<ThreadIdOp>(kernel);
  SmallVector<Value> ids;
  if (uses.empty())
    return ids;
  KernelBuilder b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  for (unsigned dim = 0; dim < kernel.getThreads().size(); ++dim)
    ids.push_back(ThreadIdOp::create(b, dim));
  for (ThreadIdOp use : llvm::reverse(uses)) {
    if (use.getDim() >= ids.size())
      continue;
    ids[use.getDim()].setLoc(use.getLoc());
    use.replaceAllUsesWith(ids[use.getDim()]);
    use.erase();
  }
  return ids;
}

bool tile::carriesValues(Operation *op) {
  return op->getNumRegions() != 0 &&
         (op->getNumResults() != 0 ||
          (isa<scf::WhileOp>(op) && op->getNumOperands() != 0));
}

static void demoteWhile(scf::WhileOp loop) {
  KernelBuilder b(loop);
  auto allocate = [&](Value value) {
    return b.alloc({}, value.getType(), Scope::Local, "carried");
  };
  SmallVector<Value> tested = llvm::map_to_vector(loop.getInits(), allocate);
  SmallVector<Value> passed = llvm::map_to_vector(loop.getResults(), allocate);
  auto storeAll = [&](ValueRange values, ValueRange variables) {
    for (auto [value, variable] : llvm::zip(values, variables))
      b.store(value, variable);
  };
  auto loadAll = [&](ValueRange values, ValueRange variables) {
    for (auto [value, variable] : llvm::zip(values, variables))
      value.replaceAllUsesWith(b.load(variable));
  };

  storeAll(loop.getInits(), tested);
  auto plain = scf::WhileOp::create(b, TypeRange(), ValueRange());
  loadAll(loop.getResults(), passed);
  b.createBlock(&plain.getBefore());
  loadAll(loop.getBeforeArguments(), tested);
  b.take(loop.getBeforeBody());
  storeAll(loop.getConditionOp().getArgs(), passed);
  scf::ConditionOp::create(b, loop.getConditionOp().getCondition(),
                           ValueRange());
  b.createBlock(&plain.getAfter());
  loadAll(loop.getAfterArguments(), passed);
  b.take(loop.getAfterBody());
  storeAll(loop.getYieldOp().getResults(), tested);
  scf::YieldOp::create(b);
  loop.erase();
}

void tile::demoteResults(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return demoteWhile(loop);
  KernelBuilder b(op);
  auto loop = dyn_cast<scf::ForOp>(op);
  for (OpResult result : op->getResults()) {
    unsigned position = result.getResultNumber();
    b.setInsertionPoint(op);
    Value variable = b.alloc({}, result.getType(), Scope::Local, "carried");
    if (loop) {
      b.store(loop.getInitArgs()[position], variable);
      b.setInsertionPointToStart(loop.getBody());
      loop.getRegionIterArg(position).replaceAllUsesWith(b.load(variable));
    }
    for (Region &region : op->getRegions()) {
      b.setInsertionPoint(region.front().getTerminator());
      b.store(region.front().getTerminator()->getOperand(position), variable);
    }
    b.setInsertionPointAfter(op);
    result.replaceAllUsesWith(b.load(variable));
  }

  b.setInsertionPoint(op);
  if (loop) {
    auto plain = scf::ForOp::create(b, loop.getLowerBound(),
                                    loop.getUpperBound(), loop.getStep());
    loop.getInductionVar().replaceAllUsesWith(plain.getInductionVar());
    b.setInsertionPointToStart(plain.getBody());
    b.take(loop.getBody());
  } else {
    auto plain =
        scf::IfOp::create(b, op->getOperand(0), /*withElseRegion=*/true);
    for (auto [from, to] : llvm::zip(op->getRegions(), plain->getRegions())) {
      b.setInsertionPointToStart(&to.front());
      b.take(&from.front());
    }
  }
  op->erase();
}

PartitionOp tile::buildPartition(KernelBuilder &b, Partition threads) {
  auto op = PartitionOp::create(b, threads.first / warpSize,
                                llvm::divideCeil(threads.getEnd(), warpSize),
                                StringAttr());
  PartitionOp::ensureTerminator(op.getRegion(), b, b.getLoc());
  return op;
}

void tile::rewriteAsBranch(PartitionOp op, Value thread) {
  KernelBuilder b(op);
  if (!thread)
    thread = buildLinearThreadId(b, op->getParentOfType<KernelOp>());
  Partition partition = Partition::of(op);
  Value isInside;
  if (partition.first > 0)
    isInside = b.compare(KernelBuilder::Predicate::sge, thread,
                         b.number(partition.first));
  if (partition.getEnd() < op->getParentOfType<KernelOp>().getThreadCount())
    isInside = b.both(isInside, b.less(thread, b.number(partition.getEnd())));
  if (isInside && op.getRole())
    b.named(isInside, "is_" + *op.getRole());
  b.when(isInside, [&] { b.take(op.getBody()); });
  op.erase();
}
