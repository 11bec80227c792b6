//===- Exclusive.h - Which tensors a thread has to itself -------*- C++ -*-===//
//
// C's `restrict` and LLVM's `noalias` promise more than that two parameters do
// not overlap: while the function runs, nothing else writes what it touches
// through the pointer, and that includes other threads. Compilers use this to
// move loads and stores across barriers and fences.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_EXCLUSIVE_H
#define TILE_ANALYSIS_EXCLUSIVE_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Those of `tensors` for which each thread of a mapped `kernel` can make that
/// promise.
DenseSet<Value> findExclusiveTensors(KernelOp kernel, ArrayRef<Value> tensors);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_EXCLUSIVE_H
