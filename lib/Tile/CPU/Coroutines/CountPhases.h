//===- CountPhases.h - Memory barriers among coroutines ---------*- C++ -*-===//

#ifndef TILE_LIB_CPU_COROUTINES_COUNTPHASES_H
#define TILE_LIB_CPU_COROUTINES_COUNTPHASES_H

#include "Tile/Machine/Ops.h"

namespace mlir::tile {

/// Lowers the memory barriers of `coroutines`, whose tiles stand before it. The
/// barriers that this adds are for the threads of one coroutine.
void countPhases(CoroutinesOp coroutines, Value progress);

} // namespace mlir::tile

#endif // TILE_LIB_CPU_COROUTINES_COUNTPHASES_H
