//===- LaneWindows.h - Lanes that lie near each other -----------*- C++ -*-===//
//
// The lanes of `X[4 * j]` or `X[j // 2]` are not contiguous, but they lie at
// constant distances. A few whole vectors, the *windows*, cover them, and
// shuffling those is several times as fast as a gather.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CPU_VECTORIZE_LANEWINDOWS_H
#define TILE_LIB_CPU_VECTORIZE_LANEWINDOWS_H

#include "Tile/Analysis/Lanes.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

class LaneWindows {
public:
  /// Nothing, if the distances are unknown or need too many windows. `lanes`
  /// describes `width` lanes of `coordinate`.
  static std::optional<LaneWindows> find(AccessOpInterface access,
                                         const Lanes &lanes, Value coordinate,
                                         int64_t width);

  int64_t getCount() const { return static_cast<int64_t>(starts.size()); }

  /// `first` is the first lane's offset. Every lane must be in bounds.
  Value read(KernelBuilder &b, Value buffer, Value first) const;
  void write(KernelBuilder &b, Value value, Value buffer, Value first) const;

private:
  /// Each lane's distance from the first, in elements.
  SmallVector<int64_t> distances;
  /// The windows never reach past the outermost lanes.
  SmallVector<int64_t> starts;
  int64_t length = 0;
};

} // namespace mlir::tile

#endif // TILE_LIB_CPU_VECTORIZE_LANEWINDOWS_H
