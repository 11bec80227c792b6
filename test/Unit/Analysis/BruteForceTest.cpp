//===- BruteForceTest.cpp - Every claim holds at every point --------------===//
//
// An analysis that never answers would be sound too, so each test also counts
// the claims that it has checked.
//
//===----------------------------------------------------------------------===//

#include "RandomKernel.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/Lanes.h"

#include "gtest/gtest.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using Table = RandomKernel::Table;

constexpr unsigned kernels = 200;

static const Table &getTable(const RandomKernel &kernel, Value value) {
  return llvm::find_if(kernel.values,
                       [&](const auto &entry) { return entry.first == value; })
      ->second;
}

/// Calls `check` on each i32 value of each kernel, and sums what it returns.
static unsigned forEachInteger(
    function_ref<bool(RandomKernel &, IndexAnalysis &, Value, const Table &)>
        check) {
  unsigned claims = 0;
  for (unsigned seed = 0; seed < kernels && !testing::Test::HasFailure();
       ++seed) {
    RandomKernel kernel(seed);
    IndexAnalysis analysis;
    SCOPED_TRACE(kernel.text);
    for (const auto &[name, entry] : llvm::enumerate(kernel.values)) {
      SCOPED_TRACE("%v" + std::to_string(name));
      if (entry.first.getType().isInteger(32) &&
          !getConstantIntValue(entry.first))
        claims += check(kernel, analysis, entry.first, entry.second);
    }
  }
  return claims;
}

static bool holdsEverywhere(const Table &table,
                            function_ref<bool(size_t, int64_t)> claim) {
  for (size_t at = 0; at < table.size(); ++at)
    if (table[at] && !claim(at, *table[at]))
      return false;
  return true;
}

TEST(IndexAnalysis, RangesAndLowBits) {
  unsigned bounded = forEachInteger([](RandomKernel &, IndexAnalysis &analysis,
                                       Value value, const Table &table) {
    Interval range = analysis.getRange(value);
    unsigned zeros = std::min(getTrailingZeros(value), 32U);
    EXPECT_TRUE(holdsEverywhere(table, [&](size_t, int64_t actual) {
      return range.min <= actual && actual <= range.max &&
             actual % (int64_t(1) << zeros) == 0;
    }));
    return range.max - range.min < 1000;
  });
  EXPECT_GT(bounded, 5 * kernels);
}

TEST(IndexAnalysis, LinearExpressions) {
  unsigned sums =
      forEachInteger([](RandomKernel &kernel, IndexAnalysis &analysis,
                        Value value, const Table &table) {
        auto getError = [&](const LinearExpr &expr, size_t at) {
          BigInt error = expr.getConstant() - *table[at];
          for (const auto &[atom, coefficient] : expr.getTerms())
            error += coefficient * *getTable(kernel, atom)[at];
          return error;
        };
        LinearExpr exact = analysis.getExpr(value);
        LinearExpr modular = analysis.getModularExpr(value);
        EXPECT_TRUE(holdsEverywhere(table, [&](size_t at, int64_t) {
          return getError(exact, at) == 0 &&
                 getError(modular, at) % (int64_t(1) << 32) == 0;
        }));
        return exact.getTerms().size() > 1;
      });
  EXPECT_GT(sums, kernels / 2);
}

TEST(IndexAnalysis, Proofs) {
  unsigned beyondRanges =
      forEachInteger([](RandomKernel &kernel, IndexAnalysis &analysis,
                        Value value, const Table &table) {
        bool isHard = false;
        for (const auto &entry : ArrayRef(kernel.values).take_front(3))
          for (int64_t sign : {1, -1}) {
            LinearExpr margin =
                (analysis.getExpr(value) - analysis.getExpr(entry.first)) *
                BigInt(sign);
            if (!analysis.isNonNegative(margin, value.getParentBlock()))
              continue;
            EXPECT_TRUE(holdsEverywhere(table, [&](size_t at, int64_t actual) {
              return (actual - *entry.second[at]) * sign >= 0;
            }));
            isHard |= analysis.getRange(margin).min < 0;
          }
        return isHard;
      });
  EXPECT_GT(beyondRanges, kernels);
}

TEST(IndexAnalysis, Comparisons) {
  unsigned decided = 0;
  for (unsigned seed = 0; seed < kernels; ++seed) {
    RandomKernel kernel(seed);
    IndexAnalysis analysis;
    kernel.loop.walk([&](arith::CmpIOp comparison) {
      std::optional<bool> outcome = analysis.decide(comparison);
      decided += outcome.has_value();
      EXPECT_TRUE(holdsEverywhere(
          getTable(kernel, comparison),
          [&](size_t, int64_t actual) { return outcome != !actual; }))
          << kernel.text;
    });
  }
  EXPECT_GT(decided, kernels / 2);
}

TEST(Lanes, Strides) {
  unsigned moving = forEachInteger([](RandomKernel &kernel, IndexAnalysis &,
                                      Value value, const Table &table) {
    std::optional<int64_t> stride;
    for (unsigned width : {Lanes::unaligned, 4U, 8U}) {
      stride =
          Lanes(kernel.loop.getBody()->getArgument(1), width).getStride(value);
      EXPECT_TRUE(holdsEverywhere(
          table,
          [&](size_t at, int64_t actual) {
            bool isFirst = at % (width ? width : RandomKernel::columns) == 0;
            return !stride || isFirst || !table[at - 1] ||
                   static_cast<int32_t>(actual - *table[at - 1] - *stride) == 0;
          }))
          << "width " << width;
    }
    return stride.value_or(0) != 0;
  });
  EXPECT_GT(moving, 2 * kernels);
}

TEST(Evaluator, Constants) {
  unsigned constants = forEachInteger([](RandomKernel &kernel, IndexAnalysis &,
                                         Value value, const Table &table) {
    constexpr int i = 3;
    constexpr int j = 10;
    Evaluator sample;
    sample.set(kernel.values[1].first, {0, i});
    sample.set(kernel.values[2].first, {0, j});
    std::optional<SymbolicInt> term = sample.evaluate(value);
    if (!term || !term->isConstant())
      return false;
    EXPECT_TRUE(holdsEverywhere(table, [&](size_t at, int64_t actual) {
      return kernel.points[at].i != i || kernel.points[at].j != j ||
             actual == term->offset;
    }));
    return true;
  });
  EXPECT_GT(constants, 5 * kernels);
}

/// Whether two different iterations of one run touch an element in common.
static bool clash(const RandomKernel &kernel, const Access &lhs,
                  const Access &rhs) {
  std::multimap<std::array<int64_t, 3>, size_t> touched;
  auto forEachTouch = [&](const Access &access, auto visit) {
    const Table &rows = getTable(kernel, access.getElement().getIndices()[0]);
    const Table &columns =
        getTable(kernel, access.getElement().getIndices()[1]);
    for (size_t at = 0; at < rows.size(); ++at)
      if (rows[at] && columns[at])
        visit({{kernel.points[at].argument, *rows[at], *columns[at]}, at});
  };
  using Touch = decltype(touched)::value_type;
  bool found = false;
  forEachTouch(lhs, [&](const Touch &touch) { touched.insert(touch); });
  forEachTouch(rhs, [&](const Touch &touch) {
    auto [first, last] = touched.equal_range(touch.first);
    found |= std::any_of(first, last, [&](const Touch &other) {
      return other.second != touch.second;
    });
  });
  return found;
}

TEST(Accesses, IterationsThatAreCalledIndependentShareNoElement) {
  unsigned proofs = 0;
  for (unsigned seed = 0; seed < kernels; ++seed) {
    RandomKernel kernel(seed);
    IndexAnalysis analysis;
    SmallVector<Access> accesses = getAccesses(kernel.loop);
    for (const Access &lhs : accesses)
      for (const Access &rhs : accesses)
        if (staysInIteration(analysis, lhs, rhs, kernel.loop)) {
          ++proofs;
          EXPECT_FALSE(clash(kernel, lhs, rhs)) << kernel.text;
        }
  }
  EXPECT_GT(proofs, kernels / 2);
}
