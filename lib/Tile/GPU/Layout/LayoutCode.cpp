//===- LayoutCode.cpp - A layout's arithmetic, as IR ----------------------===//

#include "Layout/LayoutCode.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::buildThreadOffset(KernelBuilder &b, const Layout &layout, int dim,
                              Value rank) {
  Value sum = b.i32(0);
  int64_t below = 1;
  for (const Digit &digit : layout.getDigits()) {
    if (digit.dim == dim) {
      Value place = b.div(rank, b.number(below));
      if (&digit != &layout.getDigits().back())
        place = b.rem(place, b.number(digit.size));
      sum = b.add(sum,
                  b.mul(place, b.number(std::max<int64_t>(digit.stride, 1))));
    }
    below *= digit.size;
  }
  return sum;
}

Value tile::buildIsOriginal(KernelBuilder &b, const Layout &layout,
                            Value rank) {
  if (layout.getThreadsAlong(Digit::replicated) == 1)
    return {};
  return b.named(b.equal(buildThreadOffset(b, layout, Digit::replicated, rank),
                         b.number(0)),
                 "is_original");
}

Value tile::buildLocalOffset(KernelBuilder &b, const Layout &layout, int dim,
                             Value local) {
  Value offset = b.constant(local.getType(), 0);
  for (const Layout::Run &run : layout.getRegisters(dim, 0)) {
    offset = b.add(
        offset, b.mul(b.rem(local, b.number(run.size)), b.number(run.stride)));
    local = b.div(local, b.number(run.size));
  }
  return b.add(b.mul(local, b.number(layout.getSpan(dim))), offset);
}

Value tile::buildLocalIndex(KernelBuilder &b, const Layout &layout, int dim,
                            Value offset) {
  Value local = b.constant(offset.getType(), 0);
  int64_t below = 1;
  for (const Layout::Run &run : layout.getRegisters(dim, 0)) {
    local = b.add(local, b.mul(b.rem(b.div(offset, b.number(run.stride)),
                                     b.number(run.size)),
                               b.number(below)));
    below *= run.size;
  }
  return b.add(
      b.mul(b.div(offset, b.number(layout.getSpan(dim))), b.number(below)),
      local);
}

void tile::unrolled(KernelBuilder &b, int64_t trips, const Twine &name,
                    function_ref<void(Value)> body) {
  if (trips == 1)
    return body(b.i32(0));
  b.loop(b.number(0), b.number(trips), name, body)
      ->setAttr(attr::unroll, b.getUnitAttr());
}
