//===- ConvertLayout.h - Convert between layouts with shuffles --*- C++ -*-===//
//
// Tensor cores leave two neighbouring results in each of four lanes. Stored as
// halves, those fill half a sector. If neighbouring lanes exchange one pair for
// another first, each has four neighbours, and the four lanes fill a sector:
//
//   lane     0        1        2        3
//   before   0 1 8 9  2 3 a b  4 5 c d  6 7 e f
//   after    0 1 2 3  8 9 a b  4 5 6 7  c d e f
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_DISTRIBUTE_CONVERTLAYOUT_H
#define TILE_LIB_GPU_DISTRIBUTE_CONVERTLAYOUT_H

#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The layout after that exchange along the last dimension of `type`, if the
/// lowest lane digit runs along it and there are pairs to exchange.
std::optional<Layout> getExchanged(const Layout &layout, MemRefType type);

/// Fails, with a diagnostic, if no series of exchanges does what `op` asks.
LogicalResult requireExchanges(ConvertLayoutOp op);

/// Emits those exchanges, on the local tiles that `locals` gives for the
/// fragments.
void emitConversion(KernelBuilder &b, ConvertLayoutOp op,
                    const IRMapping &locals, Value rank);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_CONVERTLAYOUT_H
