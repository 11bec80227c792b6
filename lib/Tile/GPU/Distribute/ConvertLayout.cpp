//===- ConvertLayout.cpp - Convert between layouts with shuffles ----------===//

#include "Distribute/ConvertLayout.h"
#include "Layout/LayoutCode.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

/// What a lane trades at once must fit an integer.
constexpr int64_t maxUnitBytes = 8;

std::optional<Layout> tile::getExchanged(const Layout &layout,
                                         MemRefType type) {
  auto dim = static_cast<int>(type.getRank()) - 1;
  SmallVector<Digit> digits = layout.split(2);
  if (dim < 0 || digits.empty() || digits[0].dim != dim || digits[0].size != 2)
    return std::nullopt;
  int64_t width = digits[0].stride;
  int64_t unitBytes = width * getElementBytes(type);
  SmallVector<Layout::Run> runs =
      layout.getRegisters(dim, type.getShape().back());
  const Layout::Run *next = llvm::find_if(
      runs, [&](const Layout::Run &run) { return run.stride > width; });
  if (layout.getWidth(dim, 0) != width || unitBytes > maxUnitBytes ||
      !llvm::isPowerOf2_64(unitBytes) || next == runs.end() ||
      next->size % 2 != 0)
    return std::nullopt;
  digits[0].stride = next->stride;
  return Layout(digits);
}

bool tile::isExchange(Operation *op) {
  auto copy = dyn_cast<CopyOp>(op);
  auto source = copy ? copy.getSource().getDefiningOp<AllocOp>() : AllocOp();
  auto dest = copy ? copy.getDest().getDefiningOp<AllocOp>() : AllocOp();
  return source && dest && source.getType() == dest.getType() &&
         getScope(source.getType()) == Scope::Fragment && !copy.getAtomic() &&
         getLayout(source) && getLayout(dest) &&
         getExchanged(getLayout(source).getValue(), source.getType()) ==
             getLayout(dest).getValue();
}

void tile::emitExchange(KernelBuilder &b, CopyOp op, const IRMapping &locals,
                        Value rank) {
  Value source = locals.lookup(op.getSource());
  Value dest = locals.lookup(op.getDest());
  auto type = cast<MemRefType>(source.getType());
  int64_t width =
      getLayout(op.getSource().getDefiningOp()).getDigits()[0].stride;
  Type unit = b.getIntegerType(8 * width * getElementBytes(type));
  Value isEven =
      b.named(b.equal(b.rem(rank, b.number(2)), b.number(0)), "is_even");
  unrolled(b, type.getNumElements() / width / 2, "pair", [&](Value pair) {
    Value first = b.mul(pair, b.number(2));
    Value second = b.add(first, b.number(1));
    Value low = b.named(ReadOp::create(b, unit, source, first), "low");
    Value high = b.named(ReadOp::create(b, unit, source, second), "high");
    Value traded = b.named(ShuffleOp::create(b, ShuffleKind::Xor,
                                             b.select(isEven, high, low),
                                             b.i32(1), warpSize, b.i32(-1)),
                           "traded");
    WriteOp::create(b, b.select(isEven, low, traded), dest, first);
    WriteOp::create(b, b.select(isEven, traded, high), dest, second);
  });
}
