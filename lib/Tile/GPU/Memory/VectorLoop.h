//===- VectorLoop.h - A loop whose accesses can be wide ---------*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_VECTORLOOP_H
#define TILE_LIB_GPU_MEMORY_VECTORLOOP_H

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Lanes.h"
#include "Tile/Utils/KernelBuilder.h"

#include <vector>

namespace mlir::tile {

/// A value, and whether it is true.
using Condition = std::pair<Value, bool>;

/// An access whose elements along one loop are consecutive in memory.
struct ContiguousAccess {
  Access access{};
  /// Which loop of the nest that is.
  unsigned loop = 0;
  /// How many iterations in a row touch each element.
  int64_t repeat = 1;
  /// How many elements one instruction can move, if dynamic strides allow.
  int64_t vectorWidth = 1;
  /// What holds wherever it happens, and is the same throughout the nest.
  SmallVector<Condition> conditions;
  /// The rest of what holds there: bounds that the nest may straddle.
  SmallVector<Condition> edges;
};

/// A nest of one short loop from zero, or of two.
class VectorLoop {
public:
  /// Whether `loop` can be part of such a nest.
  static bool isShort(scf::ForOp loop);

  /// The outer loop comes first.
  explicit VectorLoop(ArrayRef<scf::ForOp> loops);

  scf::ForOp getRoot() const { return loops.front(); }
  ArrayRef<scf::ForOp> getLoops() const { return loops; }
  SmallVector<Value> getCounters() const;
  int64_t getTrips(unsigned loop) const { return trips[loop]; }

  /// How many rows of consecutive elements the other loop gives `wide`.
  int64_t countRows(const ContiguousAccess &wide) const;

  /// Whether an edge is nearer to failing at the end of a loop than at its
  /// start.
  bool failsFirstAtEnd(Condition edge, unsigned loop) const;

  /// Whether `value` is the same in all iterations, and can be had before them.
  bool isInvariant(Value value) const;

  /// Reads that may move before the nest, and writes that may move after it.
  SmallVector<ContiguousAccess, 0> findContiguousAccesses();

private:
  bool isEdge(Value condition);
  bool addCondition(ContiguousAccess &wide, Value condition, bool holds);
  bool findConditions(ContiguousAccess &wide);
  bool findDirection(ContiguousAccess &wide);
  bool canMove(const ContiguousAccess &wide);

  SmallVector<scf::ForOp, 2> loops;
  SmallVector<int64_t, 2> trips;
  std::vector<Lanes> lanes;
  SmallVector<Access> accesses;
  IndexAnalysis analysis;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_VECTORLOOP_H
