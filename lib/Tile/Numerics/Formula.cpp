//===- Formula.cpp - Writes arithmetic as formulas ------------------------===//

#include "Formula.h"
#include "Tile/IR/Names.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::numerics {

using FloatOrder = arith::CmpFPredicate;
using IntegerOrder = arith::CmpIPredicate;

Type Formula::withElement(Type element) const {
  return tile::withElement(getType(), element);
}

Formula Formula::named(const Twine &name) const {
  if (Operation *op = value.getDefiningOp())
    op->setLoc(withName(op->getLoc(), name));
  return *this;
}

static Formula splat(Formula neighbour, Type type, TypedAttr lane) {
  if (auto vector = dyn_cast<VectorType>(type))
    lane = DenseElementsAttr::get(vector, lane);
  FormulaContext &where = neighbour.getFormulaContext();
  return {where, arith::ConstantOp::create(where.builder,
                                           withoutName(where.loc), lane)};
}

static TypedAttr getInteger(Type element, int64_t number) {
  return IntegerAttr::get(element,
                          APInt(64, number, /*isSigned=*/true)
                              .sextOrTrunc(element.getIntOrFloatBitWidth()));
}

Formula constant(Formula neighbour, Type type, double number) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return splat(neighbour, type, FloatAttr::get(element, number));
  return splat(neighbour, type,
               getInteger(element, static_cast<int64_t>(number)));
}

Formula Operand::like(Formula model) const {
  if (const Formula *formula = getTerm())
    return *formula;
  if (const double *real = std::get_if<double>(&content))
    return constant(model, model.getType(), *real);
  int64_t integer = std::get<int64_t>(content);
  if (model.isFloat())
    return constant(model, model.getType(), static_cast<double>(integer));
  return splat(model, model.getType(),
               getInteger(model.getElementType(), integer));
}

static std::pair<Formula, Formula> unify(Operand a, Operand b) {
  const Formula *model = a.getTerm() ? a.getTerm() : b.getTerm();
  assert(model && "one operand must have a type");
  return {a.like(*model), b.like(*model)};
}

template <typename IntegerOp, typename FloatOp = IntegerOp>
static Formula binary(Operand a, Operand b) {
  auto [x, y] = unify(a, b);
  return x.isFloat() ? x.emit<FloatOp>(x, y) : x.emit<IntegerOp>(x, y);
}

Formula operator+(Operand a, Operand b) {
  return binary<arith::AddIOp, arith::AddFOp>(a, b);
}
Formula operator-(Operand a, Operand b) {
  return binary<arith::SubIOp, arith::SubFOp>(a, b);
}
Formula operator*(Operand a, Operand b) {
  return binary<arith::MulIOp, arith::MulFOp>(a, b);
}
Formula operator/(Operand a, Operand b) {
  return binary<arith::DivSIOp, arith::DivFOp>(a, b);
}
Formula operator&(Operand a, Operand b) { return binary<arith::AndIOp>(a, b); }
Formula operator|(Operand a, Operand b) { return binary<arith::OrIOp>(a, b); }
Formula operator^(Operand a, Operand b) { return binary<arith::XOrIOp>(a, b); }
Formula operator<<(Operand a, Operand b) { return binary<arith::ShLIOp>(a, b); }
Formula operator>>(Operand a, Operand b) {
  return binary<arith::ShRSIOp>(a, b);
}
Formula operator-(Formula x) {
  return x.isFloat() ? x.emit<arith::NegFOp>(x) : 0 - x;
}
Formula operator~(Formula x) { return x ^ -1; }
Formula shiftRightUnsigned(Formula x, Operand amount) {
  return binary<arith::ShRUIOp>(x, amount);
}

static Formula compare(Operand a, Operand b, FloatOrder ofFloats,
                       IntegerOrder ofIntegers) {
  auto [x, y] = unify(a, b);
  return x.isFloat() ? x.emit<arith::CmpFOp>(ofFloats, x, y)
                     : x.emit<arith::CmpIOp>(ofIntegers, x, y);
}

Formula operator<(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OLT, IntegerOrder::slt);
}
Formula operator<=(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OLE, IntegerOrder::sle);
}
Formula operator>(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OGT, IntegerOrder::sgt);
}
Formula operator>=(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OGE, IntegerOrder::sge);
}
Formula operator==(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OEQ, IntegerOrder::eq);
}
Formula operator!=(Operand a, Operand b) {
  return compare(a, b, FloatOrder::UNE, IntegerOrder::ne);
}
Formula isBelowUnsigned(Formula a, Operand b) {
  return a.emit<arith::CmpIOp>(IntegerOrder::ult, a, b.like(a));
}
Formula isNaN(Formula x) { return x != x; } // NOLINT(misc-redundant-expression)

Formula select(Formula condition, Operand ifTrue, Operand ifFalse) {
  auto [x, y] = unify(ifTrue, ifFalse);
  return condition.emit<arith::SelectOp>(condition, x, y);
}

Formula atLeast(Formula x, Operand low) {
  Formula bound = low.like(x);
  return select(bound > x, bound, x);
}

Formula atMost(Formula x, Operand high) {
  Formula bound = high.like(x);
  return select(bound < x, bound, x);
}

Formula magnitude(Formula x) { return x.emit<math::AbsFOp>(x); }

Formula applySign(Formula size, Formula signSource) {
  uint64_t signBit = uint64_t{1} << (size.getWidth() - 1);
  Formula sign = toBits(signSource) & signBit;
  return fromBits(toBits(size) | sign, size.getElementType());
}

Formula copySign(Formula x, Formula signSource) {
  return applySign(magnitude(x), signSource);
}

Formula mulAdd(Formula a, Operand b, Operand c) {
  Formula factor = b.like(a);
  if (!a.getFormulaContext().hasFMA())
    return a * factor + c;
  return a.emit<math::FmaOp>(a, factor, c.like(a));
}

Formula polynomial(Formula x, ArrayRef<double> coefficients) {
  Formula sum = Operand(coefficients.back()).like(x);
  for (size_t power : llvm::reverse(llvm::seq(coefficients.size() - 1)))
    sum = mulAdd(sum, x, coefficients[power]).named("p" + Twine(power));
  return sum;
}

Formula toBits(Formula x) {
  return fromBits(x, x.getBuilder().getIntegerType(x.getWidth()));
}

Formula fromBits(Formula bits, Type element) {
  return bits.emit<arith::BitcastOp>(bits.withElement(element), bits);
}

Formula castTo(Formula x, Type element, bool isSigned) {
  Type type = x.withElement(element);
  if (type == x.getType())
    return x;
  bool widens = element.getIntOrFloatBitWidth() > x.getWidth();
  if (x.isFloat() && isa<FloatType>(element))
    return widens ? x.emit<arith::ExtFOp>(type, Value(x))
                  : x.emit<arith::TruncFOp>(type, x);
  if (x.isFloat())
    return isSigned ? x.emit<arith::FPToSIOp>(type, x)
                    : x.emit<arith::FPToUIOp>(type, x);
  if (isa<FloatType>(element))
    return isSigned ? x.emit<arith::SIToFPOp>(type, x)
                    : x.emit<arith::UIToFPOp>(type, x);
  if (!widens)
    return x.emit<arith::TruncIOp>(type, x);
  return isSigned ? x.emit<arith::ExtSIOp>(type, x)
                  : x.emit<arith::ExtUIOp>(type, x);
}

Formula castSigned(Formula x, Type element) { return castTo(x, element, true); }
Formula castUnsigned(Formula x, Type element) {
  return castTo(x, element, false);
}

Formula any(Formula mask) {
  if (!mask.isVector())
    return mask;
  return mask.emit<vector::ReductionOp>(vector::CombiningKind::OR, mask);
}

} // namespace mlir::tile::numerics
