//===- Trend.h - Whether an integer rises with another ----------*- C++ -*-===//
//
// As `i` rises, `min(4 * i, n)` rises, `n - i / 2` falls, `n + i % 2` is flat,
// and `X[i]` is unknown. This is an estimate, which ignores overflow and terms
// of a fixed range, so only speed may depend on it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_DISTRIBUTE_TREND_H
#define TILE_LIB_GPU_DISTRIBUTE_TREND_H

#include "mlir/IR/Value.h"

namespace mlir::tile {

enum class Trend : uint8_t { Flat, Rises, Falls, Unknown };

/// The trends of a sum and of a negation.
Trend operator+(Trend a, Trend b);
Trend operator-(Trend trend);

class Trends {
public:
  explicit Trends(Value index) { known[index] = Trend::Rises; }

  Trend get(Value value);

private:
  Trend find(Value value);

  DenseMap<Value, Trend> known;
};

} // namespace mlir::tile

#endif // TILE_LIB_GPU_DISTRIBUTE_TREND_H
