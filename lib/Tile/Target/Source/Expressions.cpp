//===- Expressions.cpp - Print emitc values as C expressions --------------===//
//
// An operand gets parentheses where C needs them, and where -Wparentheses says
// that a reader does.
//
//===----------------------------------------------------------------------===//

#include "FunctionPrinter.h"
#include "Tile/Target/SourceSyntax.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::syntax;

std::string Expression::bind(Precedence least) const {
  return precedence < least ? "(" + text + ")" : text;
}

std::string syntax::makeList(ArrayRef<std::string> items) {
  return groupStart + llvm::join(items, std::string{',', softSpace}) + groupEnd;
}

Expression syntax::makeConditional(const Expression &condition,
                                   const Expression &ifTrue,
                                   const Expression &ifFalse) {
  return {groupStart + condition.bind(Precedence::LogicalOr) + softSpace +
              "? " + ifTrue.bind(Precedence::LogicalOr) + softSpace + ": " +
              ifFalse.text + groupEnd,
          Precedence::Conditional};
}

std::optional<BinaryOperator> syntax::getBinaryOperator(Operation *op) {
  using P = Precedence;
  using B = BinaryOperator;
  return TypeSwitch<Operation *, std::optional<B>>(op)
      .Case<emitc::AddOp>([](auto) { return B{"+", P::Additive}; })
      .Case<emitc::SubOp>([](auto) { return B{"-", P::Additive}; })
      .Case<emitc::MulOp>([](auto) { return B{"*", P::Multiplicative}; })
      .Case<emitc::DivOp>([](auto) { return B{"/", P::Multiplicative}; })
      .Case<emitc::RemOp>([](auto) { return B{"%", P::Multiplicative}; })
      .Case<emitc::BitwiseAndOp>([](auto) { return B{"&", P::BitwiseAnd}; })
      .Case<emitc::BitwiseOrOp>([](auto) { return B{"|", P::BitwiseOr}; })
      .Case<emitc::BitwiseXorOp>([](auto) { return B{"^", P::BitwiseXor}; })
      .Case<emitc::BitwiseLeftShiftOp>([](auto) { return B{"<<", P::Shift}; })
      .Case<emitc::BitwiseRightShiftOp>([](auto) { return B{">>", P::Shift}; })
      .Case<emitc::LogicalAndOp>([](auto) { return B{"&&", P::LogicalAnd}; })
      .Case<emitc::LogicalOrOp>([](auto) { return B{"||", P::LogicalOr}; })
      .Case([](emitc::CmpOp compare) {
        static constexpr StringLiteral symbols[] = {
            "==", "!=", "<", "<=", ">", ">=", "<=>"};
        return B{symbols[static_cast<size_t>(compare.getPredicate())],
                 P::Comparison};
      })
      .Default(std::nullopt);
}

static bool needsParentheses(Precedence parent, const Expression &operand,
                             bool isLeft) {
  Precedence own = operand.precedence;
  if (own <= parent)
    return own < parent || !isLeft || parent == Precedence::Comparison ||
           parent == Precedence::Shift;
  switch (parent) {
  case Precedence::LogicalOr:
    return own == Precedence::LogicalAnd;
  case Precedence::Comparison:
    return StringRef(operand.text).starts_with("!");
  case Precedence::BitwiseOr:
  case Precedence::BitwiseXor:
  case Precedence::BitwiseAnd:
  case Precedence::Shift:
    return own < Precedence::Unary;
  default:
    return false;
  }
}

Expression FunctionPrinter::buildBinary(Operation *op, BinaryOperator binary) {
  auto build = [&](unsigned side) {
    Expression operand = getExpression(op->getOperand(side));
    return needsParentheses(binary.precedence, operand, side == 0)
               ? "(" + operand.text + ")"
               : operand.text;
  };
  return {groupStart + build(0) + " " + binary.symbol.str() + softSpace +
              build(1) + groupEnd,
          binary.precedence};
}

Expression FunctionPrinter::buildCall(Operation *op, StringRef callee) {
  std::string operands = makeList(llvm::map_to_vector(
      op->getOperands(), [&](Value v) { return getExpression(v).text; }));
  if (op->hasAttr(attr::braces))
    return {callee.str() + "{" + operands + "}"};
  return {callee.str() + "(" + operands + ")"};
}

Expression FunctionPrinter::buildExpression(Operation *op) {
  if (std::optional<BinaryOperator> binary = getBinaryOperator(op))
    return buildBinary(op, *binary);

  auto operand = [&](unsigned i) { return getExpression(op->getOperand(i)); };
  auto prefix = [&](const std::string &symbol) -> Expression {
    Expression inner = operand(0);
    bool wouldMerge = symbol == "-" && inner.text.front() == '-';
    return {symbol + inner.bind(wouldMerge ? Precedence::Postfix
                                           : Precedence::Unary),
            Precedence::Unary};
  };
  return TypeSwitch<Operation *, Expression>(op)
      .Case([](emitc::LiteralOp literal) -> Expression {
        StringRef text = literal.getValue();
        return {text.str(), text.starts_with("-") ? Precedence::Unary
                                                  : Precedence::Postfix};
      })
      .Case([&](emitc::LoadOp) { return operand(0); })
      .Case([&](emitc::CastOp cast) {
        return cast->hasAttr(attr::implicit)
                   ? operand(0)
                   : prefix("(" + spell(cast.getType()) + ")");
      })
      .Case([&](emitc::UnaryMinusOp) { return prefix("-"); })
      .Case([&](emitc::LogicalNotOp) { return prefix("!"); })
      .Case([&](emitc::BitwiseNotOp) { return prefix("~"); })
      .Case([&](emitc::AddressOfOp) { return prefix("&"); })
      .Case([&](emitc::DereferenceOp) { return prefix("*"); })
      .Case([&](emitc::SubscriptOp subscript) -> Expression {
        std::string text = operand(0).bind(Precedence::Postfix);
        for (Value index : subscript.getIndices())
          text += "[" + getExpression(index).text + "]";
        return {text};
      })
      .Case([&](emitc::MemberOfPtrOp member) -> Expression {
        return {operand(0).bind(Precedence::Postfix) + "->" +
                member.getMember().str()};
      })
      .Case([&](emitc::ConditionalOp) {
        return makeConditional(operand(0), operand(1), operand(2));
      })
      .Case<emitc::CallOp, emitc::CallOpaqueOp>(
          [&](auto call) { return buildCall(op, call.getCallee()); })
      .Default([&](Operation *) -> Expression {
        unsupported = op;
        return {"?"};
      });
}

Expression FunctionPrinter::getExpression(Value value) {
  if (emitc::IfOp choice = choices.lookup(value))
    return buildChoice(choice);
  Operation *op = value.getDefiningOp();
  return nested.contains(op) ? buildExpression(op) : Expression{names[value]};
}

Operation *FunctionPrinter::getNestedOp(Value value) const {
  Operation *op = value.getDefiningOp();
  if (!nested.contains(op))
    return nullptr;
  return op->hasAttr(attr::implicit) ? getNestedOp(op->getOperand(0)) : op;
}
