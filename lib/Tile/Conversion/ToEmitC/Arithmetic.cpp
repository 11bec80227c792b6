//===- Arithmetic.cpp - Operators, comparisons and selection --------------===//
//
// Signed overflow is undefined in C, and narrow operands are promoted to `int`.
// So an op that may wrap works on unsigned values, and a narrow one casts back.
//
//===----------------------------------------------------------------------===//

#include "Emitter.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::source;

static bool isLiteral(Value emitted) {
  return emitted.getDefiningOp<emitc::LiteralOp>() != nullptr;
}

static bool isShift(Operator kind) {
  return kind == Operator::ShiftLeft || kind == Operator::ShiftRight;
}

static Value createOperator(ImplicitLocOpBuilder &b, Operator kind, Type type,
                            Value x, Value y) {
  switch (kind) {
  case Operator::Add:
    return emitc::AddOp::create(b, type, x, y);
  case Operator::Subtract:
    return emitc::SubOp::create(b, type, x, y);
  case Operator::Multiply:
    return emitc::MulOp::create(b, type, x, y);
  case Operator::Divide:
    return emitc::DivOp::create(b, type, x, y);
  case Operator::Remainder:
    return emitc::RemOp::create(b, type, x, y);
  case Operator::And:
    if (type.isInteger(1))
      return emitc::LogicalAndOp::create(b, type, x, y);
    return emitc::BitwiseAndOp::create(b, type, x, y);
  case Operator::Or:
    if (type.isInteger(1))
      return emitc::LogicalOrOp::create(b, type, x, y);
    return emitc::BitwiseOrOp::create(b, type, x, y);
  case Operator::Xor:
    if (type.isInteger(1))
      return emitc::CmpOp::create(b, type, emitc::CmpPredicate::ne, x, y);
    return emitc::BitwiseXorOp::create(b, type, x, y);
  case Operator::ShiftLeft:
    return emitc::BitwiseLeftShiftOp::create(b, type, x, y);
  case Operator::ShiftRight:
    return emitc::BitwiseRightShiftOp::create(b, type, x, y);
  default:
    // The comparisons are in emitc's order.
    return emitc::CmpOp::create(
        b, type,
        static_cast<emitc::CmpPredicate>(static_cast<int>(kind) -
                                         static_cast<int>(Operator::Equal)),
        x, y);
  }
}

Value Emitter::binary(Operator kind, Value lhs, Value rhs) {
  CType type = typeOf(lhs);
  CType result = kind >= Operator::Equal ? type.asMask() : type;
  if (p.isWide(type))
    return call(helper::binary(p, kind, type), result, {lhs, rhs});

  // A scalar beside a vector is broadcast, unless promotion changed its type.
  auto getScalar = [&](Value vector) {
    Value scalar = splats.lookup(vector);
    return scalar && !vector.getDefiningOp()->hasAttr(attr::name) &&
                   (type.bits >= 32 || isLiteral(scalar))
               ? scalar
               : Value();
  };
  if (Value scalar = getScalar(rhs))
    rhs = scalar;
  else if (Value other = getScalar(lhs); other && !isShift(kind))
    lhs = other;
  else if (isShift(kind) || isLiteral(rhs))
    lhs = withSuffix(lhs);
  return createOperator(b, kind, p.getType(result), lhs, rhs);
}

Value Emitter::negate(Value emitted) {
  CType type = typeOf(emitted);
  Type result = emitted.getType();
  if (p.isWide(type))
    return call(helper::negate(p, type), type, emitted);
  if (type.isFloat())
    return emitc::UnaryMinusOp::create(b, result, emitted);
  if (type != CType::boolean())
    return emitc::BitwiseNotOp::create(b, result, emitted);

  if (auto compare = emitted.getDefiningOp<emitc::CmpOp>();
      compare && compare->use_empty() && !compare->hasAttr(attr::name) &&
      compare.getLhs().getType().isInteger()) {
    using P = emitc::CmpPredicate;
    static constexpr P opposites[] = {P::ne, P::eq, P::ge, P::gt, P::le, P::lt};
    return emitc::CmpOp::create(
        b, result, opposites[static_cast<size_t>(compare.getPredicate())],
        compare.getLhs(), compare.getRhs());
  }
  return emitc::LogicalNotOp::create(b, result, emitted);
}

/// Integer ops on single bits.
Value Emitter::emitLogic(Operation *op) {
  CType type = getCommonType(op->getOperands());
  Value lhs = get(op->getOperand(0), type);
  if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return negate(lhs);
  Value rhs = get(op->getOperand(1), type);
  if (isa<arith::XOrIOp, arith::AddIOp, arith::SubIOp>(op))
    return binary(Operator::Xor, lhs, rhs);
  if (isa<arith::AndIOp, arith::MulIOp, arith::MinUIOp, arith::MaxSIOp>(op))
    return binary(Operator::And, lhs, rhs);
  if (isa<arith::OrIOp, arith::MaxUIOp, arith::MinSIOp>(op))
    return binary(Operator::Or, lhs, rhs);
  // The only divisor is one, and the only shift is none.
  return isa<arith::RemSIOp, arith::RemUIOp>(op) ? emitInteger(0, type) : lhs;
}

static bool mayWrap(Operation *op) {
  // Shifting a negative value left is undefined even if it fits.
  if (isa<arith::ShLIOp>(op))
    return true;
  auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return flags && !flags.hasNoSignedWrap();
}

/// `isSigned` is set if the result depends on it.
Value Emitter::emitInteger(Operation *op, Operator kind,
                           std::optional<bool> isSigned) {
  Value x = op->getOperand(0);
  Value y = op->getOperand(1);
  CType result = getCommonType(op->getOperands());
  if (result.isBool())
    return emitLogic(op);
  if (isSigned)
    result = *isSigned ? result.asSigned() : result.asUnsigned();
  // Signed arithmetic says that nothing wraps, and its users need no casts.
  else if (!result.isVector() && result.bits >= 32 &&
           kind <= Operator::Multiply && !mayWrap(op))
    result = result.asSigned();
  if (p.isWide(result))
    return binary(kind, get(x, result), get(y, result));

  if (!result.isVector() && result.bits < 32) {
    // Promotion leaves room for all but a product or a shift of 16 bits.
    bool mayOverflow = kind == Operator::ShiftLeft ||
                       (kind == Operator::Multiply && result.bits == 16);
    CType promoted = CType::integer(32);
    Value lhs = mayOverflow ? cast(get(x, result), promoted.asUnsigned())
                            : implicitCast(get(x, result), p.getType(promoted));
    return cast(binary(kind, lhs, get(y, result)), result);
  }
  if (kind == Operator::Xor && matchPattern(y, m_Constant()) &&
      x.getType().isInteger() && getConstantIntValue(y) == -1)
    return negate(get(x, result));

  CType type = mayWrap(op) ? result.asUnsigned() : result;
  Value lhs = get(x, type);
  // One unsigned operand makes the other so, and a shift's count has no say.
  bool convertsItself = !type.isVector() && !isLiteral(lhs) &&
                        (isShift(kind) || (type.isUnsigned() && !isSigned));
  Value rhs = get(y, type);
  if (auto last = rhs.getDefiningOp<emitc::CastOp>();
      convertsItself && last && rhs != converted.lookup(y))
    rhs = get(y);
  return coerce(binary(kind, lhs, rhs), result);
}

Value Emitter::emitMinMax(Operation *op, bool isMax, bool isSigned) {
  CType type = getUsualType(op->getResult(0));
  if (type.isBool())
    return emitLogic(op);
  type = isSigned ? type : type.asUnsigned();
  bool isBuiltIn = p.isDevice() && type == CType::integer(32);
  return call(!isBuiltIn ? helper::minMax(p, type, isMax)
              : isMax    ? "max"
                         : "min",
              type,
              {get(op->getOperand(0), type), get(op->getOperand(1), type)});
}

Value Emitter::emitCompare(arith::CmpIOp op) {
  using P = arith::CmpIPredicate;
  static constexpr Operator orders[] = {Operator::Less, Operator::LessEqual,
                                        Operator::Greater,
                                        Operator::GreaterEqual};
  P predicate = op.getPredicate();
  Value x = op.getLhs();
  Value y = op.getRhs();
  CType type = getCommonType({x, y});
  // Compilers warn of a value compared with itself.
  if (x == y)
    return emitInteger(arith::applyCmpPredicate(predicate, APInt(), APInt()),
                       type.asMask());
  if (predicate == P::eq || predicate == P::ne)
    return binary(predicate == P::eq ? Operator::Equal : Operator::NotEqual,
                  get(x, type), get(y, type));

  // True is 1 in a scalar and -1 in a mask.
  bool isSigned = predicate < P::ult;
  if (!type.isBool())
    type = isSigned ? type.asSigned() : type.asUnsigned();
  else if (isSigned != type.isVector())
    std::swap(x, y);
  size_t order = static_cast<size_t>(predicate) - static_cast<size_t>(P::slt);
  return binary(orders[order % 4], get(x, type), get(y, type));
}

Value Emitter::emitCompare(arith::CmpFOp op) {
  using P = arith::CmpFPredicate;
  CType type = getUsualType(op.getLhs());
  if (type.isNarrowFloat() && !p.isDevice())
    return {};
  Value x = op.getLhs();
  Value y = op.getRhs();
  auto compare = [&](Operator kind) { return binary(kind, get(x), get(y)); };
  auto differ = [&] {
    Value less = compare(Operator::Less);
    return binary(Operator::Or, less, compare(Operator::Greater));
  };
  auto eitherIsNaN = [&] {
    auto isNaN = [&](Value v) {
      return binary(Operator::NotEqual, get(v), get(v));
    };
    FloatAttr constant;
    if (x == y || (matchPattern(y, m_Constant(&constant)) &&
                   !constant.getValue().isNaN()))
      return isNaN(x);
    Value first = isNaN(x);
    return binary(Operator::Or, first, isNaN(y));
  };
  switch (op.getPredicate()) {
  case P::AlwaysFalse:
  case P::AlwaysTrue:
    return emitInteger(op.getPredicate() == P::AlwaysTrue, type.asMask());
  case P::OEQ:
    return compare(Operator::Equal);
  case P::UNE:
    return compare(Operator::NotEqual);
  case P::OLT:
    return compare(Operator::Less);
  case P::OLE:
    return compare(Operator::LessEqual);
  case P::OGT:
    return compare(Operator::Greater);
  case P::OGE:
    return compare(Operator::GreaterEqual);
  case P::UGE:
    return negate(compare(Operator::Less));
  case P::UGT:
    return negate(compare(Operator::LessEqual));
  case P::ULE:
    return negate(compare(Operator::Greater));
  case P::ULT:
    return negate(compare(Operator::GreaterEqual));
  case P::ONE:
    return differ();
  case P::UEQ:
    return negate(differ());
  case P::UNO:
    return eitherIsNaN();
  case P::ORD:
    return negate(eitherIsNaN());
  }
  llvm_unreachable("unknown predicate");
}

/// Whether `op` is `a > b ? a : b`, or false for `a < b ? a : b`.
static std::optional<bool> matchMinMax(arith::SelectOp op) {
  auto compare = op.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!compare || (compare.getPredicate() != arith::CmpFPredicate::OGT &&
                   compare.getPredicate() != arith::CmpFPredicate::OLT))
    return std::nullopt;
  bool isGreater = compare.getPredicate() == arith::CmpFPredicate::OGT;
  std::pair chosen(op.getTrueValue(), op.getFalseValue());
  if (compare.getLhs() == chosen.first && compare.getRhs() == chosen.second)
    return isGreater;
  if (compare.getRhs() == chosen.first && compare.getLhs() == chosen.second)
    return !isGreater;
  return std::nullopt;
}

Value Emitter::emitSelect(arith::SelectOp op) {
  Value x = op.getTrueValue();
  Value y = op.getFalseValue();
  Value condition = op.getCondition();
  if (!p.getUsualType(op.getType())) {
    Type pointer = getPassedType(p, op.getType());
    return emitc::ConditionalOp::create(b, pointer, get(condition),
                                        cast(getPointer(x), pointer),
                                        cast(getPointer(y), pointer));
  }

  CType type = getCommonType({x, y});
  Value ifTrue = get(x, type);
  Value ifFalse = get(y, type);
  if (std::optional<bool> isMax = matchMinMax(op); isMax && type.isFloat())
    return call(helper::minMax(p, type, *isMax), type, {ifTrue, ifFalse});
  if (isa<VectorType>(condition.getType()))
    return call(helper::select(p, type), type,
                {get(condition, type.asMask()), ifTrue, ifFalse});
  if (isLiteral(ifFalse))
    ifTrue = withSuffix(ifTrue);
  return emitc::ConditionalOp::create(b, ifTrue.getType(), get(condition),
                                      ifTrue, ifFalse);
}

/// Float ops that mean the same on every target.
Value Emitter::emitMath(Operation *op) {
  std::optional<CType> usual = p.getUsualType(op->getResult(0).getType());
  if (!usual || !usual->isFloat())
    return {};
  CType type = *usual;
  auto operand = [&](unsigned i) { return get(op->getOperand(i)); };
  auto infix = [&](Operator kind) {
    return [&, kind](auto) { return binary(kind, operand(0), operand(1)); };
  };
  auto callHelper = [&](const std::string &name) {
    return call(name, type,
                llvm::map_to_vector(op->getOperands(),
                                    [&](Value v) { return get(v); }));
  };
  auto round = [&](Rounding mode) {
    return [&, mode](auto) { return callHelper(helper::round(p, type, mode)); };
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<arith::AddFOp>(infix(Operator::Add))
      .Case<arith::SubFOp>(infix(Operator::Subtract))
      .Case<arith::MulFOp>(infix(Operator::Multiply))
      .Case<arith::DivFOp>(infix(Operator::Divide))
      .Case([&](arith::NegFOp) { return negate(operand(0)); })
      .Case([&](math::FmaOp) { return callHelper(helper::fma(p, type)); })
      .Case([&](math::SqrtOp) { return callHelper(helper::sqrt(p, type)); })
      .Case([&](math::AbsFOp) { return callHelper(helper::abs(p, type)); })
      .Case<math::RoundEvenOp>(round(Rounding::Even))
      .Case<math::FloorOp>(round(Rounding::Floor))
      .Case<math::CeilOp>(round(Rounding::Ceil))
      .Case<math::TruncOp>(round(Rounding::Trunc))
      .Default(Value());
}

Value Emitter::emitArithmetic(Operation *op) {
  constexpr bool isSigned = true;
  constexpr bool isMax = true;
  auto infix = [&](Operator kind, std::optional<bool> sign = std::nullopt) {
    return [=](auto) { return emitInteger(op, kind, sign); };
  };
  auto extreme = [&](bool max, bool sign) {
    return [=](auto) { return emitMinMax(op, max, sign); };
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case<arith::AddIOp>(infix(Operator::Add))
      .Case<arith::SubIOp>(infix(Operator::Subtract))
      .Case<arith::MulIOp>(infix(Operator::Multiply))
      .Case<arith::DivSIOp>(infix(Operator::Divide, isSigned))
      .Case<arith::DivUIOp>(infix(Operator::Divide, !isSigned))
      .Case<arith::RemSIOp>(infix(Operator::Remainder, isSigned))
      .Case<arith::RemUIOp>(infix(Operator::Remainder, !isSigned))
      .Case<arith::AndIOp>(infix(Operator::And))
      .Case<arith::OrIOp>(infix(Operator::Or))
      .Case<arith::XOrIOp>(infix(Operator::Xor))
      .Case<arith::ShLIOp>(infix(Operator::ShiftLeft))
      .Case<arith::ShRSIOp>(infix(Operator::ShiftRight, isSigned))
      .Case<arith::ShRUIOp>(infix(Operator::ShiftRight, !isSigned))
      .Case<arith::MinSIOp>(extreme(!isMax, isSigned))
      .Case<arith::MinUIOp>(extreme(!isMax, !isSigned))
      .Case<arith::MaxSIOp>(extreme(isMax, isSigned))
      .Case<arith::MaxUIOp>(extreme(isMax, !isSigned))
      .Case<arith::CmpIOp, arith::CmpFOp>(
          [&](auto compare) { return emitCompare(compare); })
      .Case([&](arith::SelectOp select) { return emitSelect(select); })
      .Default([&](Operation *) { return emitMath(op); });
}
