//===- Converge.cpp - Bring all threads to barriers and collectives -------===//
//
// Before:                      After:
//   if (%mine) {                 if (tile_machine.barrier_vote %mine) {
//     tile.store ...               if (%mine) tile.store ...
//     tile.barrier                 tile.barrier
//   }                            }
//
// Runs after early exits are lowered and partitions are raised. The rewrite is
// in Utils/Convergence.cpp, since a CPU's coroutines need it too.
//
//===----------------------------------------------------------------------===//

#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERGE
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct ConvergePass : tile::impl::ConvergeBase<ConvergePass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (contains(kernel, llvm::IsaPred<BlockOp>)) {
        kernel.emitOpError("needs --tile-lower-early-exits first");
        return signalPassFailure();
      }
      if (failed(requireChecked(kernel)) || failed(converge(kernel)))
        return signalPassFailure();
    }
  }
};

} // namespace
