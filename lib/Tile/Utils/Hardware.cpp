//===- Hardware.cpp - Portable forms of explicit hardware -----------------===//

#include "Tile/Utils/Hardware.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

void tile::ensureBarrier(KernelBuilder &b) {
  for (Operation &op : llvm::reverse(llvm::make_range(
           b.getInsertionBlock()->begin(), b.getInsertionPoint()))) {
    if (isBlockBarrier(&op))
      return;
    if (!isMemoryEffectFree(&op))
      break;
  }
  b.barrier();
}

void tile::copyByThreads(TmaCopyOp op,
                         function_ref<void(KernelBuilder &)> buildCopy) {
  KernelBuilder b(op);
  ensureBarrier(b);
  buildCopy(b);
  b.barrier();
  op.erase();
}

void tile::copyByThreads(TmaCopyOp op) {
  copyByThreads(op, [&](KernelBuilder &b) {
    CopyOp copy = CopyOp::create(b, op.getSource(), op.getDest());
    copy.setEvictAttr(op.getEvictAttr());
    copy.setNoTma(true);
  });
}

void tile::expandCommits(KernelOp kernel) {
  for (PhaseCommitOp op : collect<PhaseCommitOp>(kernel)) {
    KernelBuilder b(op);
    ensureBarrier(b);
    b.when(b.equal(buildRank(b, kernel, Partition::around(op)), b.number(0)),
           [&] { PhaseArriveOp::create(b, op.getBarriers(), op.getIndex()); });
    op.erase();
  }
}
