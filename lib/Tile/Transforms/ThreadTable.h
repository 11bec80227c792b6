//===- ThreadTable.h - A thread map's value at every point ------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_THREADTABLE_H
#define TILE_LIB_TRANSFORMS_THREADTABLE_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

class ThreadTable {
public:
  /// Fails, with a diagnostic, if `map` gives a negative thread, or none.
  static FailureOr<ThreadTable> evaluate(ThreadMapOp map);

  /// Elements are numbered in row-major order.
  int64_t getElementCount() const {
    return static_cast<int64_t>(threads.size()) / replicas;
  }
  /// The thread of each of an element's replicas.
  ArrayRef<int32_t> getHolders(int64_t element) const {
    return ArrayRef(threads).slice(element * replicas, replicas);
  }
  /// One more than the greatest thread's number.
  int64_t getThreadCount() const;

  /// The layout of exactly `blockSize` threads that places each element as the
  /// map does. Nothing if no digits of a thread's number can say it.
  std::optional<Layout> findLayout(int64_t blockSize) const;

private:
  explicit ThreadTable(ThreadMapOp map)
      : shape(map.getShape()), replicas(map.getReplicas()) {}

  SmallVector<int64_t> getIndices(int64_t element) const;
  std::optional<Layout> guessLayout(int64_t blockSize) const;
  bool agreesWith(const Layout &layout) const;

  SmallVector<int64_t> shape;
  int64_t replicas;
  std::vector<int32_t> threads;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_THREADTABLE_H
