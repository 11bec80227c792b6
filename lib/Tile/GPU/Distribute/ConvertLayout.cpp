//===- ConvertLayout.cpp - Convert between layouts with shuffles ----------===//

#include "Distribute/ConvertLayout.h"
#include "Layout/LayoutCode.h"
#include "Tile/IR/Names.h"

using namespace mlir;
using namespace mlir::tile;

/// What a lane exchanges at once must fit an integer.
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

/// The layout before each exchange that leads from the source's layout to the
/// destination's. Nothing if exchanges never get there.
static std::optional<SmallVector<Layout>> findExchanges(ConvertLayoutOp op) {
  SmallVector<Layout> steps;
  std::optional<Layout> layout = getFragmentLayout(op.getSource());
  // Each exchange raises the stride of the lowest lane digit, so this ends.
  for (; layout && *layout != getFragmentLayout(op.getDest());
       layout = getExchanged(*layout, op.getSource().getType()))
    steps.push_back(*layout);
  return layout && !steps.empty() ? std::optional(steps) : std::nullopt;
}

LogicalResult tile::requireExchanges(ConvertLayoutOp op) {
  if (findExchanges(op))
    return success();
  return op.emitOpError("expects layouts that differ by exchanges between "
                        "neighbouring lanes");
}

/// `source` and `dest` are local tiles, and `layout` is that of the source.
static void emitExchange(KernelBuilder &b, const Layout &layout, Value source,
                         Value dest, Value rank) {
  auto type = cast<MemRefType>(source.getType());
  int64_t width = layout.getDigits()[0].stride;
  Type unit = b.getIntegerType(8 * width * getElementBytes(type));
  Value isEven =
      b.named(b.equal(b.rem(rank, b.number(2)), b.number(0)), "is_even");
  unrolled(b, type.getNumElements() / width / 2, "pair", [&](Value pair) {
    Value first = b.mul(pair, b.number(2));
    Value second = b.add(first, b.number(1));
    Value low = b.named(ReadOp::create(b, unit, source, first), "low");
    Value high = b.named(ReadOp::create(b, unit, source, second), "high");
    Value received = b.named(ShuffleOp::create(b, ShuffleKind::Xor,
                                               b.select(isEven, high, low),
                                               b.i32(1), warpSize, b.i32(-1)),
                             "received");
    WriteOp::create(b, b.select(isEven, low, received), dest, first);
    WriteOp::create(b, b.select(isEven, received, high), dest, second);
  });
}

void tile::emitConversion(KernelBuilder &b, ConvertLayoutOp op,
                          const IRMapping &locals, Value rank) {
  Value source = locals.lookup(op.getSource());
  auto type = cast<MemRefType>(source.getType());
  SmallVector<Layout> steps = *findExchanges(op);
  for (const Layout &layout : steps) {
    Value dest = &layout == &steps.back()
                     ? locals.lookup(op.getDest())
                     : b.alloc(type.getShape(), type.getElementType(),
                               Scope::Local, getName(op.getDest()));
    emitExchange(b, layout, std::exchange(source, dest), dest, rank);
  }
}
