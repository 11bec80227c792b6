//===- ProducerSlice.h - What a ring's producer depends on ------*- C++ -*-===//

#ifndef TILE_LIB_GPU_PIPELINE_PRODUCERSLICE_H
#define TILE_LIB_GPU_PIPELINE_PRODUCERSLICE_H

#include "Tile/Analysis/Accesses.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// The filling of one stage by bulk copies.
struct BulkFill {
  /// Nothing unless the ring's next step in the block of `acquire` is a commit,
  /// and only bulk loads touch the ring's tiles between the two.
  static std::optional<BulkFill> find(RingAcquireOp acquire);

  RingAcquireOp acquire;
  RingCommitOp commit;
  SmallVector<BulkCopyOp, 2> copies;
};

/// The ops of a kernel that a thread of its own must run, to make some fills in
/// the same order and with the same operands as the author's threads would.
class ProducerSlice {
public:
  /// `writes` are the kernel's accesses that write.
  ProducerSlice(KernelOp kernel, ArrayRef<Access> writes)
      : kernel(kernel), writes(writes) {}

  /// Adds `fill` and all that it depends on. If another thread cannot repeat
  /// that, returns why, and the slice stays as it was.
  std::optional<std::string> add(const BulkFill &fill);

  /// Copies the slice's ops under `block` to the insertion point. The rings and
  /// their tiles are not among them.
  void clone(KernelBuilder &b, Block *block, IRMapping &mapping) const;

private:
  void need(Value value);
  void needCarried(Operation *op, unsigned position);
  std::optional<std::string> visit(Operation *op);
  std::optional<std::string> visitLoad(LoadOp load);
  std::optional<std::string> visitCopy(BulkCopyOp copy) const;

  KernelOp kernel;
  ArrayRef<Access> writes;
  SetVector<Operation *> ops;
  DenseSet<Value> values;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_PIPELINE_PRODUCERSLICE_H
