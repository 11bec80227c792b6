//===- RingCursor.h - A place in a ring of memory barriers ------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_RINGCURSOR_H
#define TILE_LIB_GPU_NVIDIA_RINGCURSOR_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// A stage and a phase, in variables. The phase flips as the stage wraps.
class RingCursor {
public:
  /// Declares the variables. It has a phase only if it is given the first, and
  /// starts at stage zero unless it is given another.
  RingCursor(KernelBuilder &b, int64_t stages, const Twine &name,
             std::optional<int> firstPhase, Value firstStage = {});

  Value getStage(KernelBuilder &b) const;
  /// Waits for the cursor's phase of its stage's barrier, and gives the stage.
  Value wait(KernelBuilder &b, Value barriers) const;
  /// Moves on from `current`, which is its stage.
  void advance(KernelBuilder &b, Value current) const;

private:
  int64_t stages;
  Value stage;
  Value phase;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_RINGCURSOR_H
