//===- Instructions.h - What PTX has ----------------------------*- C++ -*-===//

#ifndef TILE_GPU_NVIDIA_IR_INSTRUCTIONS_H
#define TILE_GPU_NVIDIA_IR_INSTRUCTIONS_H

#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Ops.h"
#include "Tile/Machine/Ops.h"

namespace mlir::tile::ptx {

/// The `extern __shared__` array through which a shared tile is reached.
inline StringRef getSharedArray(AllocOp tile) {
  return tile.getArray().value_or("shared_memory");
}

/// The bytes to which those arrays are aligned for the target of `op`. The
/// hardware's swizzles act on addresses, and repeat after at most 1024.
unsigned getSharedAlignment(Operation *op);

/// The terms that add up to `offset`. Added to a pointer one by one, those that
/// a loop leaves alone are hoisted, and a constant becomes an immediate.
template <typename AddOp>
SmallVector<Value> getTerms(Value offset) {
  auto sum = offset.getDefiningOp<AddOp>();
  if (!sum || !sum.hasNoSignedWrap())
    return {offset};
  SmallVector<Value> terms = getTerms<AddOp>(sum.getLhs());
  terms.push_back(sum.getRhs());
  return terms;
}

/// Whether a GPU computes on `vector`, rather than only moving it.
inline bool isPair(VectorType vector) {
  Type element = vector.getElementType();
  return vector.getNumElements() == 2 &&
         (element.isInteger(8) || element.isFloat(16) || element.isF32());
}

/// The most lanes of `element` that one atomic addition to a tensor takes.
inline int64_t getAtomicLanes(TargetAttr target, Type element) {
  if (!getArchitecture(target).has(Architecture::WideAtomics))
    return element.isF16() ? 2 : 1;
  return element.isFloat(16) || element.isF32() ? 16 / getElementBytes(element)
                                                : 1;
}

inline bool hasVectorUpdate(UpdateOp op) {
  auto vector = cast<VectorType>(op.getType());
  return op.getCombiner() == Combiner::Add && op->use_empty() &&
         op.getOrder() == MemoryOrder::Relaxed &&
         getScope(op.getBuffer().getType()) == Scope::Global &&
         vector.getNumElements() > 1 &&
         vector.getNumElements() <=
             getAtomicLanes(TargetAttr::lookup(op), vector.getElementType());
}

} // namespace mlir::tile::ptx

#endif // TILE_GPU_NVIDIA_IR_INSTRUCTIONS_H
