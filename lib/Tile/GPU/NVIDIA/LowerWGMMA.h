//===- LowerWGMMA.h - One warpgroup's part in a GEMM ------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_LOWERWGMMA_H
#define TILE_LIB_GPU_NVIDIA_LOWERWGMMA_H

#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Emits the GEMMs of one kernel whose instruction is `wgmma`, and their waits.
class WGMMAEmitter {
public:
  /// `locals` maps each fragment to the local tile that holds this thread's
  /// elements.
  explicit WGMMAEmitter(const IRMapping &locals) : locals(locals) {}

  /// Fails, with a diagnostic, unless the threads and the operands of `op` are
  /// as earlier passes leave them.
  static LogicalResult requireReady(GemmOp op);

  void emit(GemmOp op);
  void emit(GemmWaitOp op);

private:
  Value getWarpgroup(GemmOp op);
  void pin(KernelBuilder &b, ValueRange tiles) const;

  const IRMapping &locals;
  /// The number of this thread's warpgroup, by the partition or the kernel in
  /// which it counts.
  DenseMap<Operation *, Value> warpgroups;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_LOWERWGMMA_H
