//===- Atomics.cpp - The atomics that a machine has -----------------------===//

#include "Tile/Utils/Atomics.h"
#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isOnGPU(Operation *op) {
  return op->getParentOfType<gpu::GPUModuleOp>() != nullptr;
}

bool tile::hasInstruction(UpdateOp op) {
  Type type = op.getType();
  Combiner combiner = op.getCombiner();
  if (!isOnGPU(op))
    return type.isInteger() && !type.isInteger(1) &&
           llvm::is_contained({Combiner::Add, Combiner::And, Combiner::Or,
                               Combiner::Xor, Combiner::Exchange},
                              combiner);
  // Neither CUDA's functions nor LLVM's code for NVPTX take an order.
  if (op.getOrder() != MemoryOrder::Relaxed)
    return false;
  if (type.isInteger(32) || type.isInteger(64))
    return true;
  return combiner == Combiner::Add &&
         (type.isF16() || type.isF32() || type.isF64() ||
          (type.isBF16() && getArchitecture(TargetAttr::lookup(op))
                                .has(Architecture::WideAtomics)));
}

bool tile::hasInstruction(CompareSwapOp op) {
  return !isOnGPU(op) ||
         (op.getOrder() == MemoryOrder::Relaxed && !op.getType().isInteger(8));
}
