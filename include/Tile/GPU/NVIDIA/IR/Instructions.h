//===- Instructions.h - What PTX has, and how it is spelled -----*- C++ -*-===//

#ifndef TILE_GPU_NVIDIA_IR_INSTRUCTIONS_H
#define TILE_GPU_NVIDIA_IR_INSTRUCTIONS_H

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Ops.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile::ptx {

/// PTX's name for the type of a GEMM operand or of an 8-bit float.
inline std::string spell(Type type) {
  if (type.isInteger())
    return type.isUnsignedInteger() ? "u8" : "s8";
  if (type.isFloat(8))
    return isa<Float8E5M2Type>(type) ? "e5m2" : "e4m3";
  if (type.isF16())
    return "f16";
  return type.isBF16() ? "bf16" : "tf32";
}

/// The `extern __shared__` array through which a shared tile is reached.
inline StringRef getSharedArray(AllocOp tile) {
  auto name = tile->getAttrOfType<StringAttr>(attr::array);
  return name ? name.getValue() : "shared_memory";
}

/// The 32-bit words that a lane holds of one row of A, or of B's column.
inline unsigned getWordsPerRow(MmaOp op) {
  unsigned bits =
      op.getAType().isTF32() ? 32 : op.getAType().getIntOrFloatBitWidth();
  return op.getK() * bits / 128;
}

/// The terms that add up to `offset`. Added to a pointer one by one, those that
/// a loop leaves alone are hoisted, and a constant becomes an immediate.
inline SmallVector<Value> getTerms(Value offset) {
  auto sum = offset.getDefiningOp<arith::AddIOp>();
  if (!sum || !sum.hasNoSignedWrap())
    return {offset};
  SmallVector<Value> terms = getTerms(sum.getLhs());
  terms.push_back(sum.getRhs());
  return terms;
}

inline std::string spell(MmaOp op) {
  std::string sum = op.getAType().isInteger() ? "s32" : "f32";
  return "mma.sync.aligned.m16n8k" + std::to_string(op.getK()) + ".row.col." +
         sum + "." + spell(op.getAType()) + "." + spell(op.getBType()) + "." +
         sum;
}

/// Whether a GPU computes on `vector`, rather than only moving it.
inline bool isPair(VectorType vector) {
  Type element = vector.getElementType();
  return vector.getNumElements() == 2 &&
         (element.isInteger(8) || element.isFloat(16) || element.isF32());
}

/// The most lanes of `element` that one atomic addition to a tensor takes.
inline int64_t getAtomicLanes(TargetAttr target, Type element) {
  if (target.getComputeCapability() < 90)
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

/// The instruction that adds a vector to a tensor, as 32-bit words.
inline std::string spellVectorUpdate(VectorType vector) {
  int64_t words = vector.getNumElements() * getElementBytes(vector) / 4;
  std::string count = words == 1 ? "" : ".v" + std::to_string(words);
  if (vector.getElementType().isF32())
    return "red.global.add" + count + ".f32";
  return "red.global.add.noftz" + count + "." + spell(vector.getElementType()) +
         "x2";
}

/// A vector of consecutively numbered operands, such as `{%4, %5}`.
inline std::string spellOperands(char sigil, unsigned first, unsigned count) {
  std::string text = "{";
  for (unsigned i = 0; i < count; ++i)
    text += (i == 0 ? "" : ", ") + (sigil + std::to_string(first + i));
  return text + "}";
}

} // namespace mlir::tile::ptx

#endif // TILE_GPU_NVIDIA_IR_INSTRUCTIONS_H
