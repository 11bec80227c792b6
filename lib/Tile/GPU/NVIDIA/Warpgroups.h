//===- Warpgroups.h - Which GEMMs wgmma can do ------------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_WARPGROUPS_H
#define TILE_LIB_GPU_NVIDIA_WARPGROUPS_H

#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/NVIDIA/IR/Attributes.h"

namespace mlir::tile {

/// The instruction of `op`, if it is `wgmma`.
inline WGMMAAttr getWGMMA(GemmOp op) {
  return dyn_cast_if_present<WGMMAAttr>(op.getMmaAttr());
}

/// A warpgroup is four warps, of which the first is a multiple of four.
inline bool isWholeWarpgroups(Partition threads) {
  return threads.first % WGMMAAttr::threads == 0 &&
         threads.size % WGMMAAttr::threads == 0;
}

/// Why no descriptor can describe the shared `operand` of `op`, wherever in its
/// tile it starts. Nothing if one can, once the tile has its panels.
std::optional<std::string> findUnreadable(GemmOp op, GemmOperand operand,
                                          WGMMAAttr instruction);

/// The registers that a thread needs for C of `op`, and for A if that is a
/// fragment. Warpgroups that cannot split a matrix each hold a copy of it.
int64_t countAccumulatorRegisters(GemmOp op);
int64_t countOperandRegisters(GemmOp op);

struct WGMMAPlan {
  WGMMAAttr instruction;
  /// Whether C is known to be zero before the GEMM.
  bool startsAtZero = false;
  /// If the sums must be promoted, the columns of C that one scratch fragment
  /// covers. Otherwise zero.
  int64_t scratchColumns = 0;
};

/// The widest `wgmma` for `op`, or the one that it names already. If there is
/// none, `reason` says why, unless it is that no tensor core takes its types.
/// `otherRegisters` is what `countOtherRegisters` gives for it. N is at most
/// `maxN`.
std::optional<WGMMAPlan> planWGMMA(GemmOp op, int64_t otherRegisters,
                                   std::string &reason,
                                   int64_t maxN = INT64_MAX);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_WARPGROUPS_H
