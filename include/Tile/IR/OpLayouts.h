//===- OpLayouts.h - The layouts of fragments and loops ---------*- C++ -*-===//
//
// A `tile.alloc` of a fragment and a `tile.parallel` may each carry a layout,
// as their inherent attribute `layout`. These functions take either op.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_OPLAYOUTS_H
#define TILE_IR_OPLAYOUTS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Null if `op` has no layout, is of another kind, or is itself null.
LayoutAttr getLayout(Operation *op);

/// A null `layout` removes the one that `op` has.
void setLayout(Operation *op, LayoutAttr layout);
void setLayout(Operation *op, const Layout &layout);

/// The layout of a fragment that has one.
Layout getFragmentLayout(Value fragment);

/// Checks that the layout of `op`, if any, names only `rank` dimensions.
LogicalResult verifyLayoutRank(Operation *op, int64_t rank);

} // namespace mlir::tile

#endif // TILE_IR_OPLAYOUTS_H
