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

/// Zeroes each tile whose first access stores half a byte, since the atomics
/// read the other half.
void zeroBeforeHalfStores(func::FuncOp program, const SubByteStorage &storage,
                          const StorePairs &pairs);

/// No barrier is put between two atomics in per-thread code, but one is put
/// between an atomic and a load. So a store there that may overwrite what
/// another thread has stored first loads the element, and happens only if that
/// differs from the new value.
void orderHalfStores(KernelOp kernel, const SubByteStorage &storage);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_HALFSTORES_H
