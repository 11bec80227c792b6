//===- LinearExpr.cpp - Exact linear expressions over values --------------===//

#include "Tile/Analysis/LinearExpr.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace mlir::tile;

Interval Interval::of(Type type) {
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (width <= 64)
    return {BigInt(llvm::minIntN(width)), BigInt(llvm::maxIntN(width))};
  return {BigInt(APInt::getSignedMinValue(width)),
          BigInt(APInt::getSignedMaxValue(width))};
}

Interval Interval::operator*(const Interval &other) const {
  auto [low, high] = std::minmax(
      {min * other.min, min * other.max, max * other.min, max * other.max});
  return {low, high};
}

Interval Interval::unite(const Interval &other) const {
  return {std::min(min, other.min), std::max(max, other.max)};
}

BigInt LinearExpr::getCoefficient(Value atom) const {
  for (const Term &term : terms)
    if (term.atom == atom)
      return term.coefficient;
  return BigInt(0);
}

LinearExpr LinearExpr::operator+(const LinearExpr &other) const {
  LinearExpr sum = *this;
  sum.constant += other.constant;
  for (const Term &term : other.terms) {
    auto *same = llvm::find_if(
        sum.terms, [&](const Term &known) { return known.atom == term.atom; });
    if (same == sum.terms.end())
      sum.terms.push_back(term);
    else if ((same->coefficient += term.coefficient) == 0)
      sum.terms.erase(same);
  }
  return sum;
}

LinearExpr LinearExpr::operator-(const LinearExpr &other) const {
  return *this + other * BigInt(-1);
}

LinearExpr LinearExpr::operator*(const BigInt &factor) const {
  if (factor == 0)
    return 0;
  LinearExpr product = *this;
  product.constant *= factor;
  for (Term &term : product.terms)
    term.coefficient *= factor;
  return product;
}

LinearExpr LinearExpr::reduceInequality() const {
  BigInt factor(0);
  for (const Term &term : terms)
    factor = gcd(factor, abs(term.coefficient));
  if (factor <= 1)
    return *this;
  LinearExpr reduced = *this;
  reduced.constant = floorDiv(constant, factor);
  for (Term &term : reduced.terms)
    term.coefficient /= factor;
  return reduced;
}
