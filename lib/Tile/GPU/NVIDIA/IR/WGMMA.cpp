//===- WGMMA.cpp - The shapes and layouts of wgmma ------------------------===//
//
// Warp `w` of a warpgroup holds rows `16w` to `16w + 15` of each 64 rows of C,
// and of an A in registers. Within a warp, both are laid out as for mma.sync.
//
//===----------------------------------------------------------------------===//

#include "Tile/GPU/NVIDIA/IR/Attributes.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile;

bool WGMMAAttr::exists(int64_t n, Type a, Type b) {
  if (n < minN || n > maxN || n % minN != 0 ||
      MMASyncAttr::getAll(a, b).empty())
    return false;
  // Integers have only every second N beyond 32.
  return !a.isInteger() || n <= 32 || n % (2 * minN) == 0;
}

LogicalResult WGMMAAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                int64_t n, Type a, Type b, bool) {
  if (!exists(minN, a, b))
    return emitError() << "cannot multiply " << a << " by " << b;
  if (!exists(n, a, b))
    return emitError() << "has no N of " << n << " for " << a;
  return success();
}

static int64_t getStoredBytes(Type element) {
  return element.isTF32() ? 4 : getElementBytes(element);
}

bool WGMMAAttr::canTranspose() const { return getStoredBytes(getA()) == 2; }

WGMMAAttr WGMMAAttr::withAsync(bool async) const {
  return get(getContext(), getN(), getA(), getB(), async);
}

MMAShape WGMMAAttr::getShape() const {
  return {m, getN(), kBytes / getStoredBytes(getA())};
}

int64_t WGMMAAttr::getThreadCount() const { return threads; }

Type WGMMAAttr::getElementType(GemmOperand operand) const {
  if (operand != GemmOperand::C)
    return operand == GemmOperand::A ? getA() : getB();
  Builder b(getContext());
  return getA().isInteger() ? Type(b.getI32Type()) : b.getF32Type();
}

bool WGMMAAttr::acceptsScope(GemmOperand operand, Scope scope) const {
  return (scope == Scope::Fragment && operand != GemmOperand::B) ||
         (scope == Scope::Shared && operand != GemmOperand::C);
}

Layout WGMMAAttr::getOperandLayout(GemmOp op, GemmOperand operand,
                                   WarpSplit split) const {
  constexpr int64_t warps = threads / warpSize;
  int64_t height = op.getC().getType().getDimSize(0) / split.rows;
  int64_t width = op.getC().getType().getDimSize(1) / split.columns;
  bool isC = operand == GemmOperand::C;
  int along = isC ? 1 : getKDim(op, operand);
  int across = 1 - along;
  int rowDim = operand == GemmOperand::B ? Digit::replicated : across;
  int columnDim = operand == GemmOperand::B ? across : Digit::replicated;
  return Layout({{4, along, isC ? 2 : 4 / getStoredBytes(getA())},
                 {8, across, 1},
                 {warps, rowDim, m / warps},
                 {split.rows, rowDim, height},
                 {split.columns, isC ? along : columnDim, width},
                 {split.repeats}});
}

bool WGMMAAttr::isAsynchronous() const { return true; }
