//===- WarpUniformity.h - What the lanes of a warp agree on -----*- C++ -*-===//
//
// `thread / 32` varies in a block, but not in a warp. Nor does what is computed
// or loaded from such values alone, or the result of a warp's vote.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_WARPUNIFORMITY_H
#define TILE_ANALYSIS_WARPUNIFORMITY_H

#include "Tile/Analysis/Uniformity.h"

namespace mlir::tile {

class WarpUniformity {
public:
  explicit WarpUniformity(KernelOp kernel) : kernel(kernel), inBlock(kernel) {}

  /// Whether the lanes that compute `value` together all get the same. False
  /// means not proven.
  bool isUniform(Value value);
  bool areUniform(ValueRange values);
  /// Whether lanes that reach `op` together may take different ways through its
  /// regions.
  bool partsLanes(Operation *op);

private:
  bool compute(Value value);
  bool isEqualInEachWarp(Value value);

  KernelOp kernel;
  Uniformity inBlock;
  DenseMap<Value, bool> known;
  int depth = 0;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_WARPUNIFORMITY_H
