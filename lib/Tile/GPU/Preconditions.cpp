//===- Preconditions.cpp - What passes need of earlier ones ---------------===//

#include "Preconditions.h"
#include "Distribute/ConvertLayout.h"
#include "Layout/LayoutCode.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/MMA.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Preconditions.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `op` has an instruction, and operands that it can take as they are.
static bool isSelected(GemmOp op) {
  MMAAttrInterface instruction = getInstruction(op);
  auto isAccepted = [&](OpOperand &operand) {
    Scope scope = getScope(operand.get());
    return op.acceptsScope(operand, scope) &&
           (scope != Scope::Fragment || operand.get().getDefiningOp<AllocOp>());
  };
  return instruction &&
         getValueType(op.getC().getType()) ==
             instruction.getElementType(GemmOperand::C) &&
         isAccepted(op.getAMutable()) && isAccepted(op.getBMutable()) &&
         isAccepted(op.getCMutable());
}

LogicalResult tile::requireSelected(KernelOp kernel) {
  for (GemmOp op : collect<GemmOp>(kernel))
    if (!isSelected(op))
      return op.emitOpError("needs --tile-gpu-select-mma first");
  return success();
}

LogicalResult tile::requireLayouts(KernelOp kernel) {
  Partitions partitions(kernel);
  if (failed(requireChecked(kernel)) ||
      failed(partitions.requireForCollectives()) ||
      failed(requireSelected(kernel)))
    return failure();
  return failure(contains(kernel, [&](Operation *op) {
    if (auto conversion = dyn_cast<ConvertLayoutOp>(op))
      return failed(requireExchanges(conversion));
    bool isReady = !isa<BlockOp, CopyOp, FillOp, ReduceOp, ScanOp>(op);
    if (auto tile = dyn_cast<AllocOp>(op);
        tile && getScope(tile) == Scope::Fragment)
      isReady =
          tile->use_empty() ||
          (getLayout(op) && llvm::all_of(tile->getUsers(), [](Operation *user) {
             auto loop = user->getParentOfType<ParallelOp>();
             return isa<LayoutConstraintOpInterface, ConvertLayoutOp,
                        GemmWaitOp, AccessOpInterface>(user) &&
                    (!loop || getLayout(loop));
           }));
    else if (auto loop = dyn_cast<ParallelOp>(op); loop && getLayout(op))
      isReady = getLayout(op).getValue().getThreadCount() ==
                Partition::around(op).size;
    else if (auto gemm = dyn_cast<GemmOp>(op))
      isReady = gemm.getSplit() &&
                getOperandLayout(gemm, GemmOperand::C).getThreadCount() ==
                    Partition::around(op).size;
    if (!isReady)
      op->emitOpError("needs --tile-gpu-assign-layouts first");
    return !isReady;
  }));
}
