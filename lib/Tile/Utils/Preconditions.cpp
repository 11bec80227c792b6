//===- Preconditions.cpp - Refuse IR of another stage ---------------------===//

#include "Tile/Utils/Preconditions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::requireShapes(Operation *root) {
  for (const Access &access : getAccesses(root))
    for (Value buffer : {access.region, access.storage})
      if (isa<ShapedType>(buffer.getType()) &&
          llvm::is_contained(getSizes(buffer), OpFoldResult()))
        return access.op->emitOpError("needs --tile-resolve-signature first");
  return success();
}

LogicalResult tile::requireChecked(Operation *root) {
  return failure(contains(root, [](Operation *op) {
    if (!isa<ThreadMapOp, ReducerOp, ReducerInitOp, ReducerUpdateOp,
             ReducerFinalizeOp>(op))
      return false;
    op->emitOpError("must be lowered before this pass");
    return true;
  }));
}

LogicalResult tile::requireExpanded(KernelOp kernel, bool allowPipelines) {
  if (failed(requireChecked(kernel)))
    return failure();
  return failure(contains(kernel, [&](Operation *op) {
    if ((allowPipelines || !isa<PipelinedOp>(op)) &&
        !isa<CallOpInterface, GridBarrierOp, BlockOp, CopyOp, FillOp, ReduceOp,
             ScanOp, ThreadCopyOp>(op) &&
        !(isa<GemmOp>(op) &&
          llvm::any_of(cast<GemmOp>(op).getMatrices(), [](Value matrix) {
            return getScope(matrix) == Scope::Local;
          })))
      return false;
    op->emitOpError("must be lowered before this pass");
    return true;
  }));
}

LogicalResult tile::requireIndexed(KernelOp kernel, bool allowSuspensions) {
  return failure(contains(kernel, [&](Operation *op) {
    if (isa<AccessOpInterface, ElementCopyOpInterface, ViewOp, SliceOp, CopyOp,
            BulkCopyOp, FillOp, ReduceOp, ScanOp, GemmOp>(op) ||
        isa<DeclareMBarriersOp, PhaseArriveOp, PhaseCommitOp, PhaseWaitOp,
            TmaCopyOp, ExternOp>(op) ||
        (allowSuspensions && isa<SuspendOp>(op)) ||
        llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
      return false;
    op->emitOpError("comes from a later stage than this pass");
    return true;
  }));
}
