//===- RingLoop.h - A loop that both fills and empties a ring ---*- C++ -*-===//
//
// What the lowerings of a ring share.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_PIPELINE_RINGLOOP_H
#define TILE_LIB_GPU_PIPELINE_RINGLOOP_H

#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The form in which planning leaves a ring: one loop, whose trips each take
/// the four steps in order. The producer is the ops between the first two
/// steps.
struct RingLoop {
  /// Fails, with a diagnostic, if `ring` has another form.
  static FailureOr<RingLoop> find(RingOp ring);
  /// The same, where waits and releases may stand anywhere. `wait` and
  /// `release` stay null.
  static FailureOr<RingLoop> findProducer(RingOp ring);

  SmallVector<Operation *> getProducer();

  /// The stage that `trip` uses, as an `i32`.
  Value buildStage(KernelBuilder &b, Value trip);

  /// Repeats the producer, so that it fills `stage` for `trip`. Returns the new
  /// ops.
  SmallVector<Operation *> cloneProducer(KernelBuilder &b, Value trip,
                                         Value stage);

  /// Erases the ring, its steps and the producer.
  void erase();

  RingOp ring;
  scf::ForOp loop;
  RingAcquireOp acquire;
  RingCommitOp commit;
  RingWaitOp wait;
  RingReleaseOp release;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_PIPELINE_RINGLOOP_H
