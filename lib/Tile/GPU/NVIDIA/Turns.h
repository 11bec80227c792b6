//===- Turns.h - Warpgroups that take turns to issue GEMMs ------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_TURNS_H
#define TILE_LIB_GPU_NVIDIA_TURNS_H

#include "Tile/IR/Ops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Lets one warpgroup at a time issue the GEMMs from `first` to `last` of each
/// trip, in a circle. Between those two, only rings may be waited for. Does
/// nothing unless the warpgroups work apart throughout `loop`.
void takeTurns(scf::ForOp loop, GemmOp first, GemmOp last);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_TURNS_H
