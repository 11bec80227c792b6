//===- LowerBlockAtomics.cpp - Settle who makes an update -----------------===//
//
// Before:  tile.accumulate add %x, %Total[] by(block)
// After:   tile.parallel (%i) in (1) { tile.accumulate add %x, %Total[] }
//
// Afterwards every atomic and every contribution is made by each thread that
// reaches it. Runs after --tile-lower-early-exits, since only then does a
// branch show which threads those are.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERBLOCKATOMICS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether several threads may make `op` on one buffer.
static bool hasSeveralThreads(CombineOpInterface op) {
  return op->getParentOfType<KernelOp>().getThreadCount() > 1 &&
         getScope(op.getBuffer()) != Scope::Local && !getOnlyThread(op) &&
         !op->getParentOfType<ParallelOp>();
}

/// Whether making `op` twice gives what making it once does.
static bool isIdempotent(CombineOpInterface op) {
  return op.getCombiner() != Combiner::Xor &&
         (op.getCombiner() != Combiner::Add ||
          op.getValue().getType().isInteger(1));
}

/// Whether all the threads that share the buffer would make the same update.
static bool isUniform(CombineOpInterface op, const Uniformity &uniformity) {
  return llvm::none_of(
             op->getOperands(),
             [&](Value operand) { return uniformity.isVarying(operand); }) &&
         !uniformity.findDivergence(
             op, getStorage(op.getBuffer()).getParentBlock());
}

/// Whether the block makes `op` once, instead of each thread. Reports an update
/// that `issuer` does not allow.
static FailureOr<bool> isMadeOnce(CombineOpInterface op, Issuer issuer,
                                  const Uniformity &uniformity) {
  bool isAlike = isUniform(op, uniformity);
  if (issuer == Issuer::Block) {
    if (isAlike && op->use_empty())
      return true;
    return emitError(op.getLoc())
           << "an atomic on a whole tensor or a slice happens once for the "
              "block, but its threads may differ here; name the element, as "
              "in Total[0], for each thread to do its own";
  }
  if (!isAlike || isIdempotent(op))
    return false;
  if (issuer == Issuer::ThreadOrBlock)
    return true;
  return emitError(op.getLoc())
         << "every thread would add this same value to "
         << describe(op.getBuffer(), "the reducer")
         << "; contribute it inside T.Parallel(1), start the reducer from "
            "it, or add it after T.finalize_reducer";
}

static LogicalResult lowerBlockAtomics(KernelOp kernel) {
  SmallVector<CombineOpInterface> updates = collect<CombineOpInterface>(kernel);
  llvm::erase_if(updates, [](CombineOpInterface op) {
    return op.getIssuer() == Issuer::Thread;
  });
  if (updates.empty())
    return success();
  Uniformity uniformity(kernel);
  for (CombineOpInterface op : updates) {
    FailureOr<bool> isOnce = hasSeveralThreads(op)
                                 ? isMadeOnce(op, op.getIssuer(), uniformity)
                                 : FailureOr<bool>(false);
    if (failed(isOnce))
      return failure();
    op.setIssuer(Issuer::Thread);
    if (!*isOnce)
      continue;
    KernelBuilder b(op);
    if (!op->use_empty())
      op->getResult(0).replaceAllUsesWith(
          b.load(op.getBuffer(), op.getIndices()));
    b.parallel({b.number(1)}, [&](ValueRange) { b.clone(*op); });
    op.erase();
  }
  return success();
}

namespace {

struct LowerBlockAtomicsPass
    : tile::impl::LowerBlockAtomicsBase<LowerBlockAtomicsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lowerBlockAtomics(kernel)))
        return signalPassFailure();
  }
};

} // namespace
