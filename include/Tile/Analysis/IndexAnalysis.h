//===- IndexAnalysis.h - What is known about integers -----------*- C++ -*-===//
//
// Writes integers as linear expressions, bounds them, and proves inequalities
// from the conditions and loops around a point. In
//
//   tile.kernel (%bx) in (ceildiv(%n, 256))
//     tile.parallel (%i) in (256)
//       %at = %bx * 256 + %i
//       scf.if %at < %n
//
// `%at` is `256 bx + i`, lies in [0, 2^31), and `n - 1 - at >= 0` holds inside
// the `if`. What may wrap is an atom with its type's whole range, and "false"
// always means "not proven". A proof gives up after a fixed number of steps.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_INDEXANALYSIS_H
#define TILE_ANALYSIS_INDEXANALYSIS_H

#include "Tile/Analysis/LinearExpr.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// The largest 64-bit dynamic size or stride that a host entry accepts.
inline constexpr int64_t maxDynamicSize = int64_t(1) << 47;

/// Answers are cached, so an instance must not outlive a change to the ops it
/// has seen. Adding ops is fine.
class IndexAnalysis {
public:
  LinearExpr getExpr(OpFoldResult value);

  /// An expression that equals `value` once wrapped to its type.
  LinearExpr getModularExpr(Value value);

  /// A range that holds wherever the atoms are defined.
  Interval getRange(const LinearExpr &expr);
  Interval getRange(Value value) { return getRange(getExpr(value)); }

  /// Whether `expr >= 0` whenever `block` runs.
  bool isNonNegative(const LinearExpr &expr, Block *block);

  /// The same, wherever `condition` holds too. A null one always does.
  bool isNonNegativeIf(const LinearExpr &expr, Block *block, Value condition);

  /// Whether `expr` is a value of the signed `type` whenever `block` runs.
  bool fits(const LinearExpr &expr, Type type, Block *block);

  /// The outcome of `comparison`, if it is always the same.
  std::optional<bool> decide(arith::CmpIOp comparison);

  /// Whether this addition, subtraction or multiplication never wraps.
  bool isExact(Operation *op);

private:
  /// Expressions that are non-negative.
  using Facts = SmallVector<LinearExpr, 0>;

  std::optional<LinearExpr> getUnwrappedExpr(Operation *op);
  Interval getAtomRange(Value atom);
  std::optional<Interval> getArgumentRange(BlockArgument argument);
  std::optional<Interval> getResultRange(OpResult result);
  Facts getAtomFacts(Value atom);
  Facts getFacts(Block *block);
  void addCondition(Value condition, bool holds, Block *block, Facts &facts);
  bool prove(const LinearExpr &expr, const Facts &facts, unsigned depth,
             int &steps);

  DenseMap<Value, LinearExpr> exprs;
  DenseMap<Value, Interval> atomRanges;
  DenseMap<Block *, Facts> blockFacts;
};

/// A loop counter's first value, and the limit that it stays below.
struct CounterBounds {
  OpFoldResult first;
  OpFoldResult limit;
};

/// The bounds of `value` if it is a coordinate or a loop counter.
std::optional<CounterBounds> getCounterBounds(Value value);

/// Nothing unless the loop's bounds and step are constants.
std::optional<int64_t> getTripCount(scf::ForOp loop);

/// How many low bits of `value` are always zero, taking `origin` as zero.
/// `8 * x + 16` has three; an unknown value has none.
unsigned getTrailingZeros(Value value, Value origin = {});

} // namespace mlir::tile

#endif // TILE_ANALYSIS_INDEXANALYSIS_H
