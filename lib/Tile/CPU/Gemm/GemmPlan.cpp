//===- GemmPlan.cpp - Fit a GEMM to the target's registers ----------------===//

#include "Gemm/Gemm.h"

using namespace mlir;
using namespace mlir::tile;

static void chooseArithmetic(GemmPlan &plan, GemmOp op, TargetAttr target) {
  Builder b(op);
  Type lhs = op.getA().getType().getElementType();
  Type rhs = op.getB().getType().getElementType();
  Type result = op.getC().getType().getElementType();
  auto useDot = [&](DotKind kind, Type element, Type accumulator) {
    plan.dot = kind;
    plan.element = element;
    plan.group = 4 / getElementBytes(element);
    plan.word = b.getI32Type();
    plan.accumulator = accumulator;
  };
  bool isNarrowResult = getElementBytes(result) <= 4;
  if (lhs.isBF16() && isNarrowResult && target.hasFeature("avx512bf16"))
    return useDot(DotKind::BFloat16Pairs, lhs, b.getF32Type());
  // Sums of bytes are exact in 32 bits for any K that fits a tile.
  if (lhs.isInteger(8) && rhs.isInteger(8) && isNarrowResult &&
      result.isInteger()) {
    if (!rhs.isUnsignedInteger() && target.hasFeature("avx512vnni")) {
      plan.isBiased = !lhs.isUnsignedInteger();
      return useDot(DotKind::ByteQuads, b.getI8Type(), b.getI32Type());
    }
    if (target.hasFeature("avx2"))
      return useDot(DotKind::Int16Pairs, b.getI16Type(), b.getI32Type());
  }
  bool isWide = !isNarrowResult || getElementBytes(lhs) == 8;
  if (isa<FloatType>(result))
    plan.accumulator = isWide ? Type(b.getF64Type()) : b.getF32Type();
  else
    plan.accumulator = b.getIntegerType(isWide ? 64 : 32);
  plan.element = plan.word = plan.accumulator;
}

GemmPlan::GemmPlan(GemmOp op, TargetAttr target)
    : m(op.getC().getType().getDimSize(0)),
      n(op.getC().getType().getDimSize(1)),
      k(op.getA().getType().getDimSize(op.getTransposeA() ? 0 : 1)) {
  chooseArithmetic(*this, op, target);
  int64_t registers = target.getVectorBytes() == 64 ? 32 : 16;
  lanes = target.getVectorBytes() / getElementBytes(accumulator);
  // With few rows, a wider panel keeps enough accumulators in flight.
  int64_t widest = (registers / 8) * (m <= 2 ? 2 : 1);
  panelVectors = std::min(llvm::divideCeilSigned(n, lanes), widest);
  // The rest hold the panel's vectors, a word of A and a product.
  maxRows =
      std::min<int64_t>((registers - panelVectors - 2) / panelVectors, 12);
}
