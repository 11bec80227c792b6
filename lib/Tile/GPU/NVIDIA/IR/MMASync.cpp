//===- MMASync.cpp - The shapes and layouts of mma.sync -------------------===//
//
// Lane `4g + t` of a warp holds rows `g` and `g + 8` of A and of C, and column
// `g` of B. Of each, it holds every fourth 32-bit word along K, or every fourth
// pair of C's elements, from the one numbered `t`.
//
//===----------------------------------------------------------------------===//

#include "Tile/GPU/NVIDIA/IR/Attributes.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile;

/// The bits of a row of A in the largest form: two words in each of four lanes.
constexpr int64_t rowBits = 256;

/// The K of each form for these element types, the largest first.
static SmallVector<int64_t> getKs(Type a, Type b) {
  auto isFloat8 = llvm::IsaPred<Float8E4M3FNType, Float8E5M2Type>;
  if (isFloat8(a) && isFloat8(b))
    return {rowBits / 8};
  if (a.isInteger(8) && b.isInteger(8))
    return {rowBits / 8, rowBits / 16};
  if (a == b && (a.isF16() || a.isBF16()))
    return {rowBits / 16, rowBits / 32};
  if (a == b && a.isTF32())
    return {rowBits / 32, rowBits / 64};
  return {};
}

SmallVector<MMASyncAttr, 2> MMASyncAttr::getAll(Type a, Type b) {
  return llvm::map_to_vector<2>(
      getKs(a, b), [&](int64_t k) { return get(a.getContext(), k, a, b); });
}

LogicalResult MMASyncAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                  int64_t k, Type a, Type b) {
  SmallVector<int64_t> ks = getKs(a, b);
  if (ks.empty())
    return emitError() << "cannot multiply " << a << " by " << b;
  if (!llvm::is_contained(ks, k))
    return emitError() << "has no K of " << k << " for " << a;
  return success();
}

MMAShape MMASyncAttr::getShape() const { return {16, 8, getK()}; }

int64_t MMASyncAttr::getThreadCount() const { return warpSize; }

Type MMASyncAttr::getElementType(GemmOperand operand) const {
  if (operand != GemmOperand::C)
    return operand == GemmOperand::A ? getA() : getB();
  Builder b(getContext());
  return getA().isInteger() ? Type(b.getI32Type()) : b.getF32Type();
}

bool MMASyncAttr::acceptsScope(GemmOperand operand, Scope scope) const {
  return scope == Scope::Fragment ||
         (scope == Scope::Shared && operand != GemmOperand::C);
}

Layout MMASyncAttr::getOperandLayout(GemmOp op, GemmOperand operand,
                                     WarpSplit split) const {
  int64_t height = op.getC().getType().getDimSize(0) / split.rows;
  int64_t width = op.getC().getType().getDimSize(1) / split.columns;
  if (operand == GemmOperand::C)
    return Layout({{4, 1, 2},
                   {8, 0, 1},
                   {split.rows, 0, height},
                   {split.columns, 1, width},
                   {split.repeats}});
  int kDim = getKDim(op, operand);
  int across = 1 - kDim;
  bool isA = operand == GemmOperand::A;
  return Layout(
      {{4, kDim, 4 / getElementBytes(getMatrix(op, operand).getType())},
       {8, across, 1},
       {split.rows, isA ? across : Digit::replicated, height},
       {split.columns, isA ? Digit::replicated : across, width},
       {split.repeats}});
}

/// `ldmatrix`, which transposes only 16-bit elements.
std::optional<MatrixLoad>
MMASyncAttr::getMatrixLoad(GemmOp op, GemmOperand operand) const {
  if (getKDim(op, operand) == 0 &&
      getElementBytes(getMatrix(op, operand).getType()) != 2)
    return std::nullopt;
  return MatrixLoad{/*rows=*/8, /*rowBytes=*/16};
}
