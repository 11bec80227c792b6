//===- OverlapGemms.cpp - Part each asynchronous GEMM from its wait -------===//
//
// Before:
//   tile.gemm %a, %b, %c mma(#tile_nvidia.wgmma<...>)
// After:
//   tile.gemm %a, %b, %c mma(#tile_nvidia.wgmma<..., async = true>)
//   tile_machine.gemm_wait pending(0) %a, %b, %c
//
// Runs after --tile-gpu-plan-pipelines, and before shared tiles are placed and
// barriers inserted, since the wait is the last read of A and B.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/Warpgroups.h"
#include "Preconditions.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_OVERLAPGEMMS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void partFromWait(GemmOp op) {
  op.setMmaAttr(getWGMMA(op).withAsync(true));
  KernelBuilder b(op);
  b.setInsertionPointAfter(op);
  GemmWaitOp::create(b, /*pending=*/0, op.getMatrices());
}

namespace {

struct OverlapGemmsPass : tile::impl::OverlapGemmsBase<OverlapGemmsPass> {
  void runOnOperation() override {
    if (!TargetAttr::lookup(getOperation()).hasFeature(feature::wgmma))
      return markAllAnalysesPreserved();
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireSelected(kernel)))
        return signalPassFailure();
      for (GemmOp op : collect<GemmOp>(kernel))
        if (WGMMAAttr instruction = getWGMMA(op);
            instruction && !instruction.getAsync())
          partFromWait(op);
    }
  }
};

} // namespace
