//===- Swizzle.cpp - The indices of a swizzled tile -----------------------===//

#include "Tile/Utils/Swizzle.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Progression.h"

using namespace mlir;
using namespace mlir::tile;

/// Splits an index into the part that is a multiple of `period` and the rest.
/// What a swizzle ignores stays outside it, where it can become an
/// instruction's constant offset.
static std::pair<Value, Value> splitIndex(KernelBuilder &b, Value index,
                                          const LinearExpr &expr,
                                          int64_t period) {
  Value parts[2] = {b.i32(0), b.i32(0)};
  Type i32 = b.getI32Type();
  auto add = [&](const BigInt &coefficient, Value factor) {
    Value &part = parts[coefficient % period != 0];
    part = b.add(part, b.mul(b.resize(factor, i32),
                             b.i32(static_cast<int64_t>(coefficient %
                                                        (int64_t(1) << 32)))));
  };
  for (const auto &[atom, coefficient] : expr.getTerms()) {
    if (!atom.getType().isSignlessInteger())
      return {b.i32(0), b.resize(index, i32)};
    add(coefficient, atom);
  }
  BigInt low = mod(expr.getConstant(), BigInt(period));
  add(low, b.i32(1));
  add(expr.getConstant() - low, b.i32(1));
  return {parts[0], parts[1]};
}

/// `row` without the terms that only move it within a group of `rows`, so that
/// the rows of a group visibly have one phase.
static LinearExpr getFirstOfGroup(const LinearExpr &row, int64_t rows,
                                  IndexAnalysis &analysis) {
  LinearExpr within = mod(row.getConstant(), BigInt(rows));
  for (const auto &[atom, coefficient] : row.getTerms())
    if (coefficient * getKnownFactor(atom) % rows != 0)
      within = within + LinearExpr(atom) * coefficient;
  bool staysInGroup =
      Interval{BigInt(0), BigInt(rows - 1)}.contains(analysis.getRange(within));
  return staysInGroup ? row - within : row;
}

SmallVector<Value> tile::applySwizzle(KernelBuilder &b, Value buffer,
                                      ValueRange indices) {
  SmallVector<Value> result(indices);
  SwizzleAttr swizzle = getSwizzle(buffer.getType());
  if (!swizzle || indices.size() < 2)
    return result;
  IndexAnalysis analysis;
  Value row = indices[indices.size() - 2];
  row = splitIndex(
            b, row,
            getFirstOfGroup(analysis.getExpr(row), swizzle.getRows(), analysis),
            swizzle.getRows() * swizzle.getPhases())
            .second;
  Value phase = b.binary<arith::AndIOp>(
      b.binary<arith::ShRSIOp>(row, b.number(llvm::Log2_64(swizzle.getRows()))),
      b.number(swizzle.getPhases() - 1));
  int64_t period = swizzle.getValue().getPeriod();
  auto [whole, rest] =
      splitIndex(b, indices.back(), analysis.getExpr(indices.back()), period);
  Value column = b.binary<arith::XOrIOp>(
      rest, b.named(b.mul(phase, b.number(swizzle.getWidth())), "swizzle"));
  if (swizzle.getPanels()) {
    // Each column before an element's own panel stands for one in every row.
    int64_t height =
        cast<MemRefType>(buffer.getType()).getDimSize(indices.size() - 2);
    if (!Interval{BigInt(0), BigInt(period - 1)}.contains(
            analysis.getRange(analysis.getExpr(rest))))
      column =
          b.add(column, b.mul(b.binary<arith::AndIOp>(rest, b.number(-period)),
                              b.number(height - 1)));
    whole = b.mul(whole, b.number(height));
  }
  result.back() = b.add(column, whole);
  return result;
}
