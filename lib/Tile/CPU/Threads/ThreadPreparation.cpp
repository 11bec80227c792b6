//===- ThreadPreparation.cpp - Ready a kernel for loops over threads ------===//

#include "Threads/ThreadPreparation.h"
#include "Threads/ExpandVotes.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::needsLockstep(const Uniformity &uniformity, Operation *op) {
  auto writesOnce = [&](const Access &access) {
    return access.writes && getScope(access.storage) == Scope::Local &&
           !uniformity.isVarying(access.storage) &&
           isDefinedOutside(access.storage, op);
  };
  bool hasUniformResult = op->getNumRegions() != 0 &&
                          llvm::any_of(op->getResults(), [&](Value result) {
                            return !uniformity.isVarying(result);
                          });
  return hasUniformResult ||
         contains(op,
                  [](Operation *inner) {
                    return getSynchronization(inner).isRendezvous ||
                           inner->hasTrait<Collective>();
                  }) ||
         llvm::any_of(getAccesses(op), writesOnce);
}

Value tile::buildThreadIndex(KernelBuilder &b, ThreadIdOp id, Value thread) {
  SmallVector<OpFoldResult> extents;
  for (int32_t extent :
       llvm::reverse(id->getParentOfType<KernelOp>().getThreads()))
    extents.push_back(b.number(extent));
  if (id.getDim() >= extents.size())
    return b.i32(0);
  return b.named(
      b.delinearize(thread, extents)[extents.size() - 1 - id.getDim()],
      getName(id));
}

/// Shares a loop among the threads that reach it, in the order of their ids.
/// Groups that are not in lockstep count themselves in the order of their
/// turns.
static void dealAmongPresent(ParallelOp loop, bool isLockstep) {
  KernelBuilder b(loop);
  Value present = b.alloc({}, b.getI32Type(), Scope::Shared, "present");
  if (!isLockstep)
    b.barrier();
  b.store(b.i32(0), present);
  if (!isLockstep)
    b.barrier();
  // A loop over threads that uses an atomic's result runs serially.
  Value rank = b.named(b.atomic(Combiner::Add, b.i32(1), present), "rank");
  b.barrier();
  dealIterations(loop, rank, OpFoldResult(b.load(present)));
}

void tile::dealThreadBoundLoops(KernelOp kernel, bool isLockstep) {
  Partitions partitions(kernel);
  SmallVector<std::pair<ParallelOp, std::optional<Partition>>> threadBound;
  for (ParallelOp loop : getOutermostLoops(kernel))
    if (partitions.getUniformity().containsPerThread(loop) ||
        (!isLockstep &&
         (hasRendezvous(loop) || contains(loop, llvm::IsaPred<SuspendOp>))))
      threadBound.emplace_back(loop, partitions.find(loop->getBlock()));
  for (auto [nest, partition] : threadBound) {
    ParallelOp loop = flattenNest(nest);
    KernelBuilder b(loop);
    if (partition)
      dealIterations(loop, buildRank(b, kernel, *partition), partition->size);
    else
      dealAmongPresent(loop, isLockstep);
  }
}

/// The thread that `self` reads from. One that would fall outside its group of
/// `width` lanes reads itself.
static Value buildSource(KernelBuilder &b, ShuffleOp op, Value self) {
  auto mask = [&](Value value, int64_t bits) {
    return b.binary<arith::AndIOp>(value, b.number(bits));
  };
  int64_t width = op.getWidth();
  Value first = mask(self, -width);
  Value distance = mask(op.getLane(), warpSize - 1);
  Value source;
  switch (op.getKind()) {
  case ShuffleKind::Index:
    return b.add(first, mask(distance, width - 1));
  case ShuffleKind::Up:
    source = b.sub(self, distance);
    return b.select(b.less(source, first), self, source);
  case ShuffleKind::Down:
    source = b.add(self, distance);
    break;
  case ShuffleKind::Xor:
    source = b.binary<arith::XOrIOp>(self, distance);
    break;
  }
  return b.select(b.less(source, b.add(first, b.number(width))), source, self);
}

static void expandShuffle(ShuffleOp op, Value self, KernelOp kernel) {
  KernelBuilder b(op);
  b.setInsertionPointToStart(kernel.getBody());
  Value exchange = b.alloc(llvm::alignTo(kernel.getThreadCount(), warpSize),
                           op.getType(), Scope::Shared, "exchange");
  b.setInsertionPoint(op);
  b.store(op.getValue(), exchange, self);
  b.barrier();
  op.replaceAllUsesWith(
      b.named(b.load(exchange, buildSource(b, op, self)), getName(op)));
  op.erase();
}

static void demoteAllResults(KernelOp kernel) {
  Uniformity uniformity(kernel);
  SmallVector<Operation *> demoted;
  kernel.walk([&](Operation *op) {
    if (!carriesValues(op) || op->getParentOfType<ParallelOp>() ||
        !uniformity.containsPerThread(op))
      return;
    auto varies = [&](Value value) { return uniformity.isVarying(value); };
    // A `while` keeps what it carries, as long as that is uniform.
    if (needsLockstep(uniformity, op) &&
        (!isa<scf::WhileOp>(op) ||
         llvm::any_of(op->getRegion(0).getArguments(), varies) ||
         llvm::any_of(op->getResults(), varies)))
      demoted.push_back(op);
  });
  llvm::for_each(demoted, demoteResults);
}

Value tile::prepareThreads(KernelOp kernel) {
  KernelBuilder b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  Value self = buildLinearThreadId(b, kernel);
  dealThreadBoundLoops(kernel, /*isLockstep=*/true);
  for (PartitionOp partition : collect<PartitionOp>(kernel))
    rewriteAsBranch(partition, self);
  for (ShuffleOp shuffle : collect<ShuffleOp>(kernel))
    expandShuffle(shuffle, self, kernel);
  expandWarpVotes(kernel, self);
  demoteAllResults(kernel);

  Uniformity after(kernel);
  SmallVector<scf::ForOp> ragged;
  kernel.walk([&](scf::ForOp loop) {
    if (after.isPerThread(loop) && needsLockstep(after, loop) &&
        !loop->getParentOfType<ParallelOp>())
      ragged.push_back(loop);
  });
  llvm::for_each(ragged, rewriteAsWhile);
  return self;
}
