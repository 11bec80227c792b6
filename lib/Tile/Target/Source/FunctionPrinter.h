//===- FunctionPrinter.h - Print one emitc function -------------*- C++ -*-===//

#ifndef TILE_TARGET_SOURCE_FUNCTIONPRINTER_H
#define TILE_TARGET_SOURCE_FUNCTIONPRINTER_H

#include "Writer.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::tile::syntax {

/// C's levels of precedence, loosest first.
enum class Precedence : uint8_t {
  Conditional,
  LogicalOr,
  LogicalAnd,
  BitwiseOr,
  BitwiseXor,
  BitwiseAnd,
  Comparison,
  Shift,
  Additive,
  Multiplicative,
  Unary,
  Postfix,
};

struct Expression {
  std::string text;
  Precedence precedence = Precedence::Postfix;

  /// The text, in parentheses if it binds more loosely than `least`.
  std::string bind(Precedence least) const;
};

struct BinaryOperator {
  StringRef symbol;
  Precedence precedence;
};

std::optional<BinaryOperator> getBinaryOperator(Operation *op);

/// `condition ? ifTrue : ifFalse`.
Expression makeConditional(const Expression &condition,
                           const Expression &ifTrue, const Expression &ifFalse);

/// `items` between commas, as one group.
std::string makeList(ArrayRef<std::string> items);

class FunctionPrinter {
public:
  /// No local takes one of the `globals`, the identifiers that the file uses.
  FunctionPrinter(emitc::FuncOp function, Writer &writer,
                  const llvm::StringSet<> &globals, bool lineDirectives);

  void printPrototype();
  LogicalResult printDefinition();

private:
  // Names.
  std::string declareName(Value value, StringRef wanted);
  std::string declareValue(Operation *op);
  bool isTaken(StringRef name) const;

  // Expressions.
  Expression getExpression(Value value);
  Expression buildExpression(Operation *op);
  Expression buildBinary(Operation *op, BinaryOperator binary);
  Expression buildCall(Operation *op, StringRef callee);
  /// The op nested at `value`, seen through implicit casts; or null.
  Operation *getNestedOp(Value value) const;

  // Statements.
  std::string buildSignature();
  SmallVector<Operation *> getStatements(Region &region) const;
  emitc::AssignOp getSoleAssignment(Region &region) const;
  Value getAssignedVariable(Operation *op) const;
  /// `condition ? a : b`, for an `if` that has a `getAssignedVariable`.
  Expression buildChoice(emitc::IfOp op);
  void findChoices();
  void printBlock(ArrayRef<Operation *> statements);
  void printStatement(Operation *op);
  void printVariable(emitc::VariableOp op);
  void printAssignment(emitc::AssignOp op);
  void printAssignment(Operation *op, Value target, const Expression &value);
  void printFor(emitc::ForOp op);
  void printIf(emitc::IfOp op);
  void printLoop(emitc::DoOp op);
  std::string buildVerbatim(emitc::VerbatimOp op);
  void printLine(Operation *op, const Twine &text);

  emitc::FuncOp function;
  Writer &writer;
  const llvm::StringSet<> &globals;
  bool lineDirectives;

  DenseSet<Operation *> nested;
  /// Variables that print as the `if` that sets them, inside their one user.
  DenseMap<Value, emitc::IfOp> choices;
  DenseMap<Value, std::string> names;
  /// The names in scope, as a set and in order of declaration.
  llvm::StringSet<> visible;
  SmallVector<std::string> declared;
  /// The author's names in this function, which temporaries leave free.
  llvm::StringSet<> authored;
  unsigned nextTemporary = 0;
  Operation *unsupported = nullptr;
};

} // namespace mlir::tile::syntax

#endif // TILE_TARGET_SOURCE_FUNCTIONPRINTER_H
