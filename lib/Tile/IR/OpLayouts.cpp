//===- OpLayouts.cpp - The layouts of fragments and loops -----------------===//

#include "Tile/IR/OpLayouts.h"

using namespace mlir;
using namespace mlir::tile;

LayoutAttr tile::getLayout(Operation *op) {
  Attribute layout;
  if (auto tile = dyn_cast_if_present<AllocOp>(op))
    layout = tile.getLayoutAttr();
  else if (auto loop = dyn_cast_if_present<ParallelOp>(op))
    layout = loop.getLayoutAttr();
  return dyn_cast_if_present<LayoutAttr>(layout);
}

void tile::setLayout(Operation *op, LayoutAttr layout) {
  if (auto tile = dyn_cast<AllocOp>(op))
    tile.setLayoutAttr(layout);
  else
    cast<ParallelOp>(op).setLayoutAttr(layout);
}

void tile::setLayout(Operation *op, const Layout &layout) {
  setLayout(op, LayoutAttr::get(op->getContext(), layout.getDigits()));
}

Layout tile::getFragmentLayout(Value fragment) {
  return getLayout(fragment.getDefiningOp()).getValue();
}

LogicalResult tile::verifyLayoutRank(Operation *op, int64_t rank) {
  if (LayoutAttr layout = getLayout(op))
    for (const Digit &digit : layout.getDigits())
      if (digit.dim >= rank)
        return op->emitOpError("expects a layout within its rank of ")
               << rank << ", but it steps along d" << digit.dim;
  return success();
}
