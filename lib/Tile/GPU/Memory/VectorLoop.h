//===- VectorLoop.h - A short loop whose accesses can be wide -*- C++
//-*-===//

#ifndef TILE_LIB_GPU_MEMORY_VECTORLOOP_H
#define TILE_LIB_GPU_MEMORY_VECTORLOOP_H

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Lanes.h"
#include "Tile/Utils/KernelBuilder.h"

#include <vector>

namespace mlir::tile {

/// A value, and whether it is true.
using Condition = std::pair<Value, bool>;

/// An access whose elements in one chunk are consecutive in memory.
struct ContiguousAccess {
  Access access{};
  /// The loop of the chunk along which it runs.
  unsigned loop = 0;
  /// How many iterations in a row touch each element.
  int64_t repeat = 1;
  /// How many elements one instruction can move, if dynamic strides allow.
  int64_t piece = 1;
  /// What holds wherever it happens, and is the same throughout the chunk.
  SmallVector<Condition> conditions;
  /// The rest of what holds there: bounds that a chunk may straddle.
  SmallVector<Condition> edges;
};

/// One short loop from zero, or two directly nested.
class VectorLoop {
public:
  /// Whether `loop` can be part of a chunk.
  static bool isShort(scf::ForOp loop);

  /// The outer loop comes first.
  explicit VectorLoop(ArrayRef<scf::ForOp> loops);

  scf::ForOp getRoot() const { return loops.front(); }
  ArrayRef<scf::ForOp> getLoops() const { return loops; }
  SmallVector<Value> getCounters() const;
  int64_t getWidth(unsigned loop) const { return widths[loop]; }

  /// How many runs like `run` the other loop makes.
  int64_t countLines(const ContiguousAccess &run) const;

  /// Whether an edge is nearer to failing at the end of a loop than at its
  /// start.
  bool failsFirstAtEnd(Condition edge, unsigned loop) const;

  /// Reads that may move before the chunk, and writes that may move after it.
  SmallVector<ContiguousAccess, 0> findRuns();

private:
  bool isUniform(Value value) const;
  bool isEdge(Value condition);
  bool addCondition(ContiguousAccess &run, Value condition, bool holds);
  bool findDirection(ContiguousAccess &run);
  bool canMove(const ContiguousAccess &run);

  SmallVector<scf::ForOp, 2> loops;
  SmallVector<int64_t, 2> widths;
  std::vector<Lanes> lanes;
  SmallVector<Access> accesses;
  IndexAnalysis analysis;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_VECTORLOOP_H
