//===- BulkCopies.h - What the copy engine can copy -------------*- C++ -*-===//
//
// One instruction moves a *box* between a tensor and consecutive bytes of
// shared memory. A box is at most 256 elements long in each dimension, and one
// panel wide, so a tile takes one or several.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_NVIDIA_BULKCOPIES_H
#define TILE_LIB_GPU_NVIDIA_BULKCOPIES_H

#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The shape of the equal boxes that make up `region`, which is all or part of
/// a shared tile with this swizzle. Nothing if there are none, or too many.
std::optional<SmallVector<int64_t>> findBox(Value region, SwizzleAttr swizzle);

/// The part of a multicast copy that each block loads.
struct Half {
  /// The dimension of the region that is halved.
  size_t dim;
  SmallVector<int64_t> box;
};

/// Nothing unless `region`, with its tile's swizzle, halves into equal boxes.
std::optional<Half> findHalf(Value region);

/// The offset in its tile of the box that starts at the element `at` of
/// `region`.
Value buildBoxOffset(KernelBuilder &b, Value region, ValueRange at);

/// Why a copy at `op` from `source` to `dest`, a tensor and a shared tile in
/// either order, cannot be a bulk copy; or an empty string. A tile that has no
/// swizzle is taken to get that of `findPanelSwizzle`.
///
/// This covers the two regions, and not what else the kernel does with them.
/// Pointers, and dynamic sizes and strides, are for the host entry to check.
std::string findBulkObstacle(Operation *op, Value source, Value dest);

/// Replaces `copy` with a parallel loop of loads and stores, which has a layout
/// for the partition around it.
ParallelOp expandBulkCopy(BulkCopyOp copy);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_BULKCOPIES_H
