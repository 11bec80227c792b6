//===- AccessCost.h - What accesses cost under a layout ---------*- C++ -*-===//
//
// These are estimates that steer choices. No result depends on them.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_LAYOUT_ACCESSCOST_H
#define TILE_LIB_GPU_LAYOUT_ACCESSCOST_H

#include "Tile/Analysis/Accesses.h"

namespace mlir::tile {

/// Whether it touches a tensor or a shared tile, rather than registers.
inline bool isInMemory(const Access &access) {
  Scope scope = getScope(access.storage);
  return scope == Scope::Global || scope == Scope::Shared;
}

/// How an access to a tensor or a shared tile moves with its loop.
class AccessPattern {
public:
  AccessPattern(const Access &access, ParallelOp loop);

  /// The loop's dimension along which memory is contiguous, if any.
  std::optional<int> getContiguousDim() const;

  /// How many elements one instruction moves.
  int64_t getVectorWidth(const Layout &layout, ArrayRef<int64_t> extents) const;

  /// How many instructions of `width` elements a thread issues.
  int64_t countInstructions(const Layout &layout, ArrayRef<int64_t> extents,
                            int64_t width) const;

  /// The offsets, in elements, at which the first warp's lanes start.
  SmallVector<int64_t, warpSize>
  getLaneOffsets(const Layout &layout, ArrayRef<int64_t> extents) const;

  /// A thread's cost, in units of about one instruction.
  double getCost(const Layout &layout, ArrayRef<int64_t> extents) const;

  Value storage;
  int64_t elementBytes;
  bool isGlobal;
  bool isAtomic;

private:
  /// The offset grows by `stride` at every `divisor`th iteration.
  struct Step {
    int64_t stride = 0;
    int64_t divisor = 1;
  };

  static Step getStep(Value value, Value coordinate, int &budget);

  SmallVector<Step, 2> steps;
  /// For an operand of tensor cores, the swizzle that their loads will need.
  std::optional<Swizzle> swizzle;
};

/// How many wavefronts shared memory needs for one warp's vectors.
int64_t countWavefronts(ArrayRef<int64_t> byteOffsets, int64_t vectorBytes);

/// Static extents, upper bounds for dynamic ones, or `ShapedType::kDynamic`
/// where there is no small bound.
SmallVector<int64_t> getExtentBounds(ParallelOp loop, IndexAnalysis &analysis);

/// The same, with a guess in place of what is unbounded or huge.
SmallVector<int64_t> guessExtents(ParallelOp loop, IndexAnalysis &analysis);

/// A guess at how often one block runs `op`, within `scope`.
double guessFrequency(Operation *op, Operation *scope = nullptr);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_ACCESSCOST_H
