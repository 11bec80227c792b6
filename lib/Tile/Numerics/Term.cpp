//===- Term.cpp - Writes arithmetic as formulas ---------------------------===//

#include "Term.h"
#include "Tile/IR/Names.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tile::numerics {

using FloatOrder = arith::CmpFPredicate;
using IntegerOrder = arith::CmpIPredicate;

Type Term::withElement(Type element) const {
  return tile::withElement(getType(), element);
}

Term Term::named(const Twine &name) const {
  if (Operation *op = value.getDefiningOp())
    op->setLoc(withName(op->getLoc(), name));
  return *this;
}

static Term splat(Term neighbour, Type type, TypedAttr lane) {
  if (auto vector = dyn_cast<VectorType>(type))
    lane = DenseElementsAttr::get(vector, lane);
  Emitter &emitter = neighbour.getEmitter();
  return {emitter, arith::ConstantOp::create(emitter.builder,
                                             withoutName(emitter.loc), lane)};
}

static TypedAttr getInteger(Type element, int64_t number) {
  return IntegerAttr::get(element,
                          APInt(64, number, /*isSigned=*/true)
                              .sextOrTrunc(element.getIntOrFloatBitWidth()));
}

Term constant(Term neighbour, Type type, double number) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return splat(neighbour, type, FloatAttr::get(element, number));
  return splat(neighbour, type,
               getInteger(element, static_cast<int64_t>(number)));
}

Term Operand::like(Term model) const {
  if (const Term *term = getTerm())
    return *term;
  if (const double *real = std::get_if<double>(&content))
    return constant(model, model.getType(), *real);
  int64_t integer = std::get<int64_t>(content);
  if (model.isFloat())
    return constant(model, model.getType(), static_cast<double>(integer));
  return splat(model, model.getType(),
               getInteger(model.getElementType(), integer));
}

static std::pair<Term, Term> unify(Operand a, Operand b) {
  const Term *model = a.getTerm() ? a.getTerm() : b.getTerm();
  assert(model && "one operand must have a type");
  return {a.like(*model), b.like(*model)};
}

template <typename IntegerOp, typename FloatOp = IntegerOp>
static Term binary(Operand a, Operand b) {
  auto [x, y] = unify(a, b);
  return x.isFloat() ? x.emit<FloatOp>(x, y) : x.emit<IntegerOp>(x, y);
}

Term operator+(Operand a, Operand b) {
  return binary<arith::AddIOp, arith::AddFOp>(a, b);
}
Term operator-(Operand a, Operand b) {
  return binary<arith::SubIOp, arith::SubFOp>(a, b);
}
Term operator*(Operand a, Operand b) {
  return binary<arith::MulIOp, arith::MulFOp>(a, b);
}
Term operator/(Operand a, Operand b) {
  return binary<arith::DivSIOp, arith::DivFOp>(a, b);
}
Term operator&(Operand a, Operand b) { return binary<arith::AndIOp>(a, b); }
Term operator|(Operand a, Operand b) { return binary<arith::OrIOp>(a, b); }
Term operator^(Operand a, Operand b) { return binary<arith::XOrIOp>(a, b); }
Term operator<<(Operand a, Operand b) { return binary<arith::ShLIOp>(a, b); }
Term operator>>(Operand a, Operand b) { return binary<arith::ShRSIOp>(a, b); }
Term operator-(Term x) {
  return x.isFloat() ? x.emit<arith::NegFOp>(x) : 0 - x;
}
Term operator~(Term x) { return x ^ -1; }
Term shiftRightUnsigned(Term x, Operand amount) {
  return binary<arith::ShRUIOp>(x, amount);
}

static Term compare(Operand a, Operand b, FloatOrder ofFloats,
                    IntegerOrder ofIntegers) {
  auto [x, y] = unify(a, b);
  return x.isFloat() ? x.emit<arith::CmpFOp>(ofFloats, x, y)
                     : x.emit<arith::CmpIOp>(ofIntegers, x, y);
}

Term operator<(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OLT, IntegerOrder::slt);
}
Term operator<=(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OLE, IntegerOrder::sle);
}
Term operator>(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OGT, IntegerOrder::sgt);
}
Term operator>=(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OGE, IntegerOrder::sge);
}
Term operator==(Operand a, Operand b) {
  return compare(a, b, FloatOrder::OEQ, IntegerOrder::eq);
}
Term operator!=(Operand a, Operand b) {
  return compare(a, b, FloatOrder::UNE, IntegerOrder::ne);
}
Term isBelowUnsigned(Term a, Operand b) {
  return a.emit<arith::CmpIOp>(IntegerOrder::ult, a, b.like(a));
}
Term isNaN(Term x) { return x != x; } // NOLINT(misc-redundant-expression)

Term select(Term condition, Operand ifTrue, Operand ifFalse) {
  auto [x, y] = unify(ifTrue, ifFalse);
  return condition.emit<arith::SelectOp>(condition, x, y);
}

Term atLeast(Term x, Operand low) {
  Term bound = low.like(x);
  return select(bound > x, bound, x);
}

Term atMost(Term x, Operand high) {
  Term bound = high.like(x);
  return select(bound < x, bound, x);
}

Term magnitude(Term x) { return x.emit<math::AbsFOp>(x); }

Term applySign(Term size, Term signSource) {
  uint64_t signBit = uint64_t{1} << (size.getWidth() - 1);
  Term sign = toBits(signSource) & signBit;
  return fromBits(toBits(size) | sign, size.getElementType());
}

Term copySign(Term x, Term signSource) {
  return applySign(magnitude(x), signSource);
}

Term mulAdd(Term a, Operand b, Operand c) {
  Term factor = b.like(a);
  if (!a.getEmitter().hasFMA())
    return a * factor + c;
  return a.emit<math::FmaOp>(a, factor, c.like(a));
}

Term polynomial(Term x, ArrayRef<double> coefficients) {
  Term sum = Operand(coefficients.back()).like(x);
  for (size_t power : llvm::reverse(llvm::seq(coefficients.size() - 1)))
    sum = mulAdd(sum, x, coefficients[power]).named("p" + Twine(power));
  return sum;
}

Term toBits(Term x) {
  return fromBits(x, x.getBuilder().getIntegerType(x.getWidth()));
}

Term fromBits(Term bits, Type element) {
  return bits.emit<arith::BitcastOp>(bits.withElement(element), bits);
}

Term castTo(Term x, Type element, bool isSigned) {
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

Term castSigned(Term x, Type element) { return castTo(x, element, true); }
Term castUnsigned(Term x, Type element) { return castTo(x, element, false); }

Term any(Term mask) {
  if (!mask.isVector())
    return mask;
  return mask.emit<vector::ReductionOp>(vector::CombiningKind::OR, mask);
}

} // namespace mlir::tile::numerics
