//===- Preconditions.cpp - What passes need of earlier ones ---------------===//

#include "Preconditions.h"
#include "Distribute/ConvertLayout.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/TensorCores.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::requirePrepared(KernelOp kernel) {
  return failure(contains(kernel, [](Operation *op) {
    auto product = dyn_cast<GemmOp>(op);
    if (!product)
      return false;
    std::optional<MatrixInstruction> instruction = chooseInstruction(product);
    bool isReady = instruction &&
                   getValueType(product.getC().getType()) == instruction->sum &&
                   getScope(product.getC()) == Scope::Fragment &&
                   llvm::all_of(op->getOperands(), [](Value matrix) {
                     return getScope(matrix) == Scope::Shared ||
                            (getScope(matrix) == Scope::Fragment &&
                             matrix.getDefiningOp<AllocOp>());
                   });
    if (!isReady)
      op->emitOpError("needs --tile-gpu-select-mma first");
    return !isReady;
  }));
}

LogicalResult tile::requireLayouts(KernelOp kernel) {
  Partitions partitions(kernel);
  if (failed(partitions.requireForCollectives()) ||
      failed(requirePrepared(kernel)))
    return failure();
  auto fits = [](Operation *op, size_t rank) {
    return getLayout(op) &&
           llvm::all_of(getLayout(op).getDigits(), [&](const Digit &digit) {
             return digit.dim < static_cast<int>(rank);
           });
  };
  return failure(contains(kernel, [&](Operation *op) {
    bool isReady =
        !isa<BlockOp, CopyOp, FillOp, ReduceOp, ScanOp>(op) || isExchange(op);
    if (auto tile = dyn_cast<AllocOp>(op);
        tile && getScope(tile) == Scope::Fragment)
      isReady = tile->use_empty() ||
                (fits(op, tile.getType().getRank()) &&
                 llvm::all_of(tile->getUsers(), [](Operation *user) {
                   auto loop = user->getParentOfType<ParallelOp>();
                   return isa<GemmOp, CopyOp, AccessOpInterface>(user) &&
                          (!loop || getLayout(loop));
                 }));
    else if (auto loop = dyn_cast<ParallelOp>(op); loop && getLayout(op))
      isReady = fits(op, loop.getCoordinates().size()) &&
                getLayout(op).getValue().getThreadCount() ==
                    partitions.getAround(op).size;
    else if (auto product = dyn_cast<GemmOp>(op))
      isReady =
          findWarpSplit(product, getFragmentLayout(product.getC())).has_value();
    if (!isReady)
      op->emitOpError("needs --tile-gpu-assign-layouts first");
    return !isReady;
  }));
}
