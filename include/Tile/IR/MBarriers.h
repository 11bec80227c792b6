//===- MBarriers.h - The author's memory barriers ---------------*- C++ -*-===//

#ifndef TILE_IR_MBARRIERS_H
#define TILE_IR_MBARRIERS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// One element of a tile of memory barriers.
struct MBarrier {
  Value tile;
  Value index;

  /// The one that `op` waits at, arrives at or copies on. Null for other ops.
  static MBarrier of(Operation *op);

  explicit operator bool() const { return tile != nullptr; }
  bool mayBe(const MBarrier &other) const;
  /// Null if the tile has none, or lowering has replaced it.
  DeclareMBarriersOp getDeclaration() const;
};

} // namespace mlir::tile

#endif // TILE_IR_MBARRIERS_H
