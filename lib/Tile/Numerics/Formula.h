//===- Formula.h - Writes arithmetic as formulas ----------------*- C++ -*-===//
//
// A Formula is a scalar or vector value whose C++ operators emit ops:
//
//   Formula sign = toBits(x) & 0x80000000;
//   Formula y = select(x < 0, 0, mulAdd(x, x, 1));
//
// A number takes the type of the formula beside it, and integers are signed
// unless a function's name says otherwise. Every op emitted here is in the
// closed set of docs/mapped-ir.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_NUMERICS_FORMULA_H
#define TILE_LIB_NUMERICS_FORMULA_H

#include "Tile/IR/Dialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

#include <variant>

namespace mlir::tile::numerics {

/// Where ops go, and the machine that they are for.
struct FormulaContext {
  OpBuilder builder;
  Location loc;
  TargetAttr target;

  bool hasFMA() const { return target.isGPU() || target.hasFeature("fma"); }
};

class Formula {
public:
  Formula(FormulaContext &where, Value value) : where(&where), value(value) {}

  operator Value() const { return value; }
  FormulaContext &getFormulaContext() const { return *where; }
  OpBuilder &getBuilder() const { return where->builder; }
  TargetAttr getTarget() const { return where->target; }

  Type getType() const { return value.getType(); }
  Type getElementType() const { return getElementTypeOrSelf(value); }
  unsigned getWidth() const { return getElementType().getIntOrFloatBitWidth(); }
  bool isFloat() const { return isa<FloatType>(getElementType()); }
  bool isVector() const { return isa<VectorType>(getType()); }

  /// The type that has as many lanes as this formula, each an `element`.
  Type withElement(Type element) const;

  /// Gives the value a name in generated source.
  Formula named(const Twine &name) const;

  /// Emits an op beside this formula.
  template <typename Op, typename... Arguments>
  Formula emit(Arguments &&...arguments) const {
    return {*where, Op::create(where->builder, where->loc,
                               std::forward<Arguments>(arguments)...)};
  }

private:
  FormulaContext *where;
  Value value;
};

/// A formula, or a number that has no type yet.
class Operand {
public:
  Operand(Formula formula) : content(formula) {}
  Operand(double real) : content(real) {}
  template <typename T, std::enable_if_t<std::is_integral_v<T>, bool> = true>
  Operand(T integer) : content(static_cast<int64_t>(integer)) {}

  const Formula *getTerm() const { return std::get_if<Formula>(&content); }

  /// The formula itself, or the number as a constant of `model`'s type.
  Formula like(Formula model) const;

private:
  std::variant<Formula, double, int64_t> content;
};

/// `number` in every lane of `type`, emitted beside `neighbour`.
Formula constant(Formula neighbour, Type type, double number);

Formula operator+(Operand a, Operand b);
Formula operator-(Operand a, Operand b);
Formula operator*(Operand a, Operand b);
Formula operator/(Operand a, Operand b);
Formula operator&(Operand a, Operand b);
Formula operator|(Operand a, Operand b);
Formula operator^(Operand a, Operand b);
Formula operator<<(Operand a, Operand b);
Formula operator>>(Operand a, Operand b);
Formula operator-(Formula x);
Formula operator~(Formula x);
Formula shiftRightUnsigned(Formula x, Operand amount);

/// As in C, only `!=` holds for NaN.
Formula operator<(Operand a, Operand b);
Formula operator<=(Operand a, Operand b);
Formula operator>(Operand a, Operand b);
Formula operator>=(Operand a, Operand b);
Formula operator==(Operand a, Operand b);
Formula operator!=(Operand a, Operand b);
Formula isBelowUnsigned(Formula a, Operand b);
Formula isNaN(Formula x);

Formula select(Formula condition, Operand ifTrue, Operand ifFalse);

/// One instruction each on x86. The result is `x` if either side is NaN.
Formula atLeast(Formula x, Operand low);
Formula atMost(Formula x, Operand high);

/// The absolute value of a float.
Formula magnitude(Formula x);
Formula copySign(Formula x, Formula signSource);
/// The same, for a `size` whose own sign is clear.
Formula applySign(Formula size, Formula signSource);

/// `a * b + c`, rounded once if the target can.
Formula mulAdd(Formula a, Operand b, Operand c);

/// Horner's rule, for coefficients that start at the constant formula.
Formula polynomial(Formula x, ArrayRef<double> coefficients);

/// A float's bits as an integer, and back.
Formula toBits(Formula x);
Formula fromBits(Formula bits, Type element);

/// Converts by one op, or none. The caller knows that the target has it.
Formula castSigned(Formula x, Type element);
Formula castUnsigned(Formula x, Type element);
Formula castTo(Formula x, Type element, bool isSigned);

/// Whether any lane of `mask` is set.
Formula any(Formula mask);

} // namespace mlir::tile::numerics

#endif // TILE_LIB_NUMERICS_FORMULA_H
