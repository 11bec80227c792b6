//===- Progression.h - Counters that go up in steps -------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_PROGRESSION_H
#define TILE_ANALYSIS_PROGRESSION_H

#include "Tile/Analysis/IndexAnalysis.h"

namespace mlir::tile {

/// The values `start + step * k`, for any integer `k`.
struct Progression {
  LinearExpr start;
  BigInt step;
};

/// The progression that `value` stays in, if it is a loop's counter, or a load
/// of a variable that is set once and then only added to. `for i in range(t, n,
/// 256)` has the start `t` and the step 256.
std::optional<Progression> getProgression(IndexAnalysis &analysis, Value value);

/// A power of two that always divides `value`.
inline int64_t getKnownFactor(Value value) {
  return int64_t(1) << std::min(getTrailingZeros(value), 30U);
}

} // namespace mlir::tile

#endif // TILE_ANALYSIS_PROGRESSION_H
