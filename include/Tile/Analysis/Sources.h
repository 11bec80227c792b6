//===- Sources.h - The memory that a written value comes from ---*- C++ -*-===//
//
// Answers hold for one sample of a kernel, and list only what is certain.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_SOURCES_H
#define TILE_ANALYSIS_SOURCES_H

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Evaluator.h"

namespace mlir::tile {

/// Adds the loads that `value` is computed from, by ops that `follows` accepts.
/// False if the search gave up.
bool findLoads(Evaluator &sample, Value value, SmallVector<LoadOp> &loads,
               function_ref<bool(Operation *)> follows = nullptr);

/// The last of `accesses` that writes `storage` and stands before `reader`.
const Access *findLastWrite(ArrayRef<Access> accesses, Operation *reader,
                            Value storage);

/// An element of a tensor, and the op that reads it.
struct Source {
  Operation *op;
  Value region;
  uint64_t element;
};

/// Elements of tensors that the first element that `write` writes varies with.
/// They are followed through the tiles that `accesses` write on the way.
SmallVector<Source> findSources(Evaluator &sample, Operation *write,
                                ArrayRef<Access> accesses);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_SOURCES_H
