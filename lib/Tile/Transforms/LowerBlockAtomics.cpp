//===- LowerBlockAtomics.cpp - Atomics that a block does once -------------===//
//
// Before:  tile.atomic add %x, %Total[%zero] {tile.once}
// After:   tile.parallel (%i) in (1) { tile.atomic add %x, %Total[%zero] }
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERBLOCKATOMICS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static LogicalResult lowerBlockAtomics(KernelOp kernel) {
  SmallVector<AtomicOp> atomics = collect<AtomicOp>(kernel);
  llvm::erase_if(atomics, [&](AtomicOp atomic) {
    return !atomic->removeAttr(attr::once) || kernel.getThreadCount() == 1 ||
           getOnlyThread(atomic) || atomic->getParentOfType<ParallelOp>();
  });
  if (atomics.empty())
    return success();
  Uniformity uniformity(kernel);
  auto varies = [&](Value value) { return uniformity.isVarying(value); };
  for (AtomicOp atomic : atomics) {
    if (!atomic.use_empty() || llvm::any_of(atomic->getOperands(), varies) ||
        uniformity.isDivergent(atomic->getBlock()))
      return emitError(atomic.getLoc())
             << "an atomic on a whole tensor or a slice happens once for the "
                "block, but its threads may differ here; name the element, as "
                "in Total[0], for each thread to do its own";
    KernelBuilder b(atomic);
    b.parallel({b.number(1)}, [&](ValueRange) { b.clone(*atomic); });
    atomic.erase();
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
