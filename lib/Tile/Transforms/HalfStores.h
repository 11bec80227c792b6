//===- HalfStores.h - Prepare the stores of half a byte ---------*- C++ -*-===//
//
// Such a store becomes two atomics. These make up for the ways in which atomics
// differ from a store.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_HALFSTORES_H
#define TILE_LIB_TRANSFORMS_HALFSTORES_H

#include "SubByteCopies.h"

namespace mlir::tile {

/// Zeroes each tile in which half a byte may be stored before the byte is set,
/// since the atomics read the other half.
void zeroBeforeHalfStores(func::FuncOp program, const SubByteStorage &storage,
                          const StorePairs &pairs);

/// No barrier is put between two atomics in per-thread code, but one is put
/// between an atomic and a load. So a store there that may overwrite what
/// another thread has stored first loads the element, and happens only if that
/// differs from the new value. Each of `pairs` becomes one plain store, which
/// barriers do order, and must stay whole.
void orderHalfStores(KernelOp kernel, const SubByteStorage &storage,
                     const StorePairs &pairs);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_HALFSTORES_H
