//===- MBarriers.h - Set up memory barriers and elect threads ---*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_MBARRIERS_H
#define TILE_LIB_GPU_NVIDIA_MBARRIERS_H

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The shared memory that one memory barrier takes.
inline constexpr int64_t mbarrierBytes = 8;

/// A tile of `count` memory barriers, whose phases each take `arrivals`. It
/// stands at the start of `kernel`, where one thread initialises all of the
/// kernel's barriers before one fence and one barrier of the block.
Value allocateMBarriers(KernelOp kernel, int64_t count, int64_t arrivals,
                        const Twine &name);

/// Moves the author's `tile` to that same place, and initialises it there.
void initializeMBarriers(AllocOp tile, ArrayRef<int32_t> arrivals);

/// Has one thread of the partition around the insertion point run `body`, the
/// same one each time. All of the partition's first warp must come here.
void whenElected(KernelBuilder &b, function_ref<void()> body);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_MBARRIERS_H
