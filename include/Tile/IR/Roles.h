//===- Roles.h - A kernel's producer and consumer ---------------*- C++ -*-===//
//
// A kernel with `tile.extra_warps` is launched with that many warps after the
// author's threads, and its work stands in two partitions:
//
//   tile.kernel ... threads(256) {
//     ...                                                    all 384 threads
//     tile.partition warps(8 to 12) role("producer") {...}   the extra warps
//     tile.partition warps(0 to 8) role("consumer") {...}    the author's body
//   } {tile.extra_warps = 4}
//
// The kernel's `threads` stay the author's until it is outlined. So every
// analysis sees in the consumer the block that the author wrote. The producer
// has none of those threads, and uses no `tile.thread_id`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_ROLES_H
#define TILE_IR_ROLES_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

namespace attr {
inline constexpr StringLiteral clusterSize = "tile.cluster_size";
inline constexpr StringLiteral extraWarps = "tile.extra_warps";
inline constexpr StringLiteral minBlocks = "tile.min_blocks";
} // namespace attr

/// Zero unless `kernel` has a producer.
int64_t getExtraWarps(KernelOp kernel);

/// How many blocks of a kernel, outlined or not, must fit a multiprocessor.
int32_t getMinBlocks(Operation *kernel);

/// The blocks that a multicast copy goes to.
inline constexpr int32_t clusterSize = 2;

/// How many blocks each point of the grid of a kernel, outlined or not, has.
int32_t getClusterSize(Operation *kernel);

/// Whether `op` is one of the two partitions.
bool isRole(Operation *op);
bool isProducerRole(Operation *op);
bool isConsumerRole(Operation *op);

/// The one of the two partitions that is around `op`, or null.
PartitionOp getRoleAround(Operation *op);

bool isInProducer(Operation *op);

} // namespace mlir::tile

#endif // TILE_IR_ROLES_H
