//===- WidthRemarks.h - How wide each access is, and why --------*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_WIDTHREMARKS_H
#define TILE_LIB_GPU_MEMORY_WIDTHREMARKS_H

#include "Memory/VectorLoop.h"

namespace mlir::tile {

/// Does nothing unless remarks are wanted.
class WidthRemarks {
public:
  explicit WidthRemarks(KernelOp kernel);

  /// To be called before `contiguous` are widened.
  void reportWide(const VectorLoop &nest,
                  ArrayRef<ContiguousAccess> contiguous);

  /// Reports the kernel's other loads and stores.
  void reportNarrow();

private:
  /// The copies of an access, in a prologue or at an edge, count as one.
  using Key = std::tuple<Location, Value, unsigned>;
  static Key getKey(const Access &access);

  KernelOp kernel;
  DenseSet<Key> reported;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_WIDTHREMARKS_H
