//===- Lanes.h - How values change from lane to lane ------------*- C++ -*-===//
//
// Looks at `width` consecutive values of one coordinate, starting at a multiple
// of `width`. With coordinate `j` and width 8:
//
//   row            stride 0: every lane has the same value
//   bx * 64 + j    stride 1
//   2 * j          stride 2
//   j // 32        stride 0, since eight aligned lanes share a quotient
//   Table[j]       no stride, which is also the answer when unsure
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_LANES_H
#define TILE_ANALYSIS_LANES_H

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Where the lanes of an access lie in memory.
enum class LanePattern { Uniform, Contiguous, Scattered };

class Lanes {
public:
  /// A width that stands for any run of iterations, starting anywhere.
  static constexpr unsigned unaligned = 0;

  Lanes(BlockArgument coordinate, unsigned width);

  /// The difference between neighbouring lanes, in the value's wrapping type.
  std::optional<int64_t> getStride(Value value) const;
  bool isUniform(Value value) const { return getStride(value) == 0; }

  LanePattern getPattern(AccessOpInterface access) const;

  /// Whether `buffer` is allocated in the loop, so that each lane has its own.
  bool isPrivate(Value buffer) const;

private:
  void visit(Operation *op);
  std::optional<int64_t> computeStride(Operation *op);
  bool splitsBetweenGroups(arith::CmpIOp comparison) const;
  void set(Value value, std::optional<int64_t> stride);

  BlockArgument coordinate;
  unsigned width;
  IndexAnalysis indices;
  /// Values that are absent are uniform.
  DenseMap<Value, std::optional<int64_t>> strides;
};

} // namespace mlir::tile

#endif // TILE_ANALYSIS_LANES_H
