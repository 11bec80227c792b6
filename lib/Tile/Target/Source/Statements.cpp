//===- Statements.cpp - Print functions and statements, and name values ---===//

#include "FunctionPrinter.h"
#include "Nesting.h"
#include "Tile/IR/Dialect.h"
#include "Tile/IR/Walk.h"
#include "Tile/Target/SourceSyntax.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::syntax;

static StringRef getString(Attribute attribute) {
  auto text = dyn_cast_if_present<StringAttr>(attribute);
  return text ? text.getValue() : StringRef();
}

static StringRef getAuthorsName(Operation *op) {
  return getString(op->getDiscardableAttr(tile::attr::name));
}

FunctionPrinter::FunctionPrinter(emitc::FuncOp function, Writer &writer,
                                 const llvm::StringSet<> &globals,
                                 bool lineDirectives)
    : function(function), writer(writer), globals(globals),
      lineDirectives(lineDirectives) {}

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

bool FunctionPrinter::isTaken(StringRef name) const {
  return visible.contains(name) || globals.contains(name);
}

std::string FunctionPrinter::declareName(Value value, StringRef wanted) {
  auto isFree = [&](StringRef name) {
    return !isTaken(name) && !authored.contains(name);
  };
  std::string name;
  if (wanted.empty()) {
    do
      name = "t" + std::to_string(nextTemporary++);
    while (!isFree(name));
  } else if (name = makeIdentifier(wanted); isTaken(name)) {
    std::string stem = name.back() == '_' ? name : name + "_";
    for (unsigned suffix = 1; !isFree(name); ++suffix)
      name = stem + std::to_string(suffix);
  }
  visible.insert(name);
  declared.push_back(name);
  return names[value] = name;
}

/// Names the result of `op`, and returns its declaration.
std::string FunctionPrinter::declareValue(Operation *op) {
  Value value = op->getResult(0);
  std::string text =
      declare(value.getType(), declareName(value, getAuthorsName(op)));
  if (auto array = dyn_cast<emitc::ArrayType>(value.getType()))
    for (int64_t extent : array.getShape())
      text += "[" + std::to_string(extent) + "]";
  StringRef specifier = getString(op->getAttr(attr::specifier));
  return specifier.empty() ? text : specifier.str() + " " + text;
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

std::string FunctionPrinter::buildSignature() {
  SmallVector<std::string> parameters;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (function.isExternal()) {
      parameters.push_back(spell(type));
      continue;
    }
    std::string name =
        declareName(function.getArgument(i),
                    getString(function.getArgAttr(i, tile::attr::name)));
    StringRef specifier = getString(function.getArgAttr(i, attr::specifier));
    parameters.push_back(
        declare(type, specifier.empty() ? name : specifier.str() + " " + name));
  }
  if (parameters.empty())
    parameters.emplace_back("void");

  // An attribute such as `__launch_bounds__(64)` follows the result type.
  std::string before;
  std::string after;
  if (ArrayAttr specifiers = function.getSpecifiersAttr())
    for (StringRef specifier : specifiers.getAsValueRange<StringAttr>())
      (specifier.ends_with(")") ? after : before) += specifier.str() + " ";
  std::string rest =
      after + function.getName().str() + "(" + makeList(parameters) + ")";
  ArrayRef<Type> results = function.getResultTypes();
  return before +
         (results.empty() ? "void " + rest : declare(results[0], rest));
}

void FunctionPrinter::printPrototype() {
  writer.writeLine(buildSignature() + ";");
}

LogicalResult FunctionPrinter::printDefinition() {
  nested = findNestedOps(function);
  findChoices();
  function.walk([&](Operation *op) { authored.insert(getAuthorsName(op)); });
  printLine(function, buildSignature() + " {");
  printBlock(getStatements(function.getBody()));
  writer.writeLine("}");
  if (unsupported)
    return unsupported->emitOpError("cannot be printed as source");
  return success();
}

//===----------------------------------------------------------------------===//
// Statements
//===----------------------------------------------------------------------===//

void FunctionPrinter::printLine(Operation *op, const Twine &text) {
  if (lineDirectives)
    writer.moveTo(op->getLoc());
  writer.writeLine(text.str());
}

SmallVector<Operation *> FunctionPrinter::getStatements(Region &region) const {
  SmallVector<Operation *> statements;
  for (Operation &op : region.getOps()) {
    bool isSilent =
        isa<emitc::YieldOp, emitc::ReturnOp>(op) && op.getNumOperands() == 0;
    if (!isSilent && !nested.contains(&op))
      statements.push_back(&op);
  }
  return statements;
}

void FunctionPrinter::printBlock(ArrayRef<Operation *> statements) {
  size_t outer = declared.size();
  writer.indent();
  for (Operation *op : statements)
    printStatement(op);
  writer.outdent();
  while (declared.size() > outer)
    visible.erase(declared.pop_back_val());
}

void FunctionPrinter::printStatement(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](emitc::VariableOp variable) { printVariable(variable); })
      .Case([&](emitc::AssignOp assign) { printAssignment(assign); })
      .Case([&](emitc::ForOp loop) { printFor(loop); })
      .Case([&](emitc::DoOp loop) { printLoop(loop); })
      .Case([&](emitc::IfOp branch) { printIf(branch); })
      .Case([&](emitc::VerbatimOp text) { printLine(op, buildVerbatim(text)); })
      .Case([&](emitc::ReturnOp exit) {
        printLine(op, "return " + getExpression(exit.getOperand()).text + ";");
      })
      .Default([&](Operation *) {
        std::string text = buildExpression(op).text;
        printLine(op, op->use_empty() ? text + ";"
                                      : declareValue(op) + " = " + text + ";");
      });
}

std::string FunctionPrinter::buildVerbatim(emitc::VerbatimOp op) {
  std::string text;
  StringRef rest = op.getValue();
  for (Value operand : op.getFmtArgs()) {
    auto [before, after] = rest.split("{}");
    text += before.str() + getExpression(operand).text;
    rest = after;
  }
  return text + rest.str();
}

emitc::AssignOp FunctionPrinter::getSoleAssignment(Region &region) const {
  SmallVector<Operation *> statements = getStatements(region);
  return statements.size() == 1 ? dyn_cast<emitc::AssignOp>(statements[0])
                                : nullptr;
}

/// The variable that `op` sets, if it prints as `variable = expression`.
Value FunctionPrinter::getAssignedVariable(Operation *op) const {
  if (auto assign = dyn_cast_if_present<emitc::AssignOp>(op))
    return assign.getVar().getDefiningOp<emitc::VariableOp>() ? assign.getVar()
                                                              : Value();
  auto branch = dyn_cast_if_present<emitc::IfOp>(op);
  if (!branch)
    return {};
  Value first = getAssignedVariable(getSoleAssignment(branch.getThenRegion()));
  Value other = getAssignedVariable(getSoleAssignment(branch.getElseRegion()));
  return first == other ? first : Value();
}

Expression FunctionPrinter::buildChoice(emitc::IfOp op) {
  auto valueIn = [&](Region &region) {
    return getExpression(getSoleAssignment(region).getValue());
  };
  return makeConditional(getExpression(op.getCondition()),
                         valueIn(op.getThenRegion()),
                         valueIn(op.getElseRegion()));
}

/// `t = c ? a : b; x[i] = t;` prints as `x[i] = c ? a : b;`, if `t` has no name
/// and no other use. No statement lies between the two, so nothing is
/// reordered.
void FunctionPrinter::findChoices() {
  function.walk([&](Region *region) {
    SmallVector<Operation *> statements = getStatements(*region);
    if (statements.empty())
      return;
    for (auto [op, next] :
         llvm::zip(statements, llvm::drop_begin(statements))) {
      auto store = dyn_cast<emitc::AssignOp>(next);
      Value variable = isa<emitc::IfOp>(op) ? getAssignedVariable(op) : Value();
      // Two assignments and one load.
      if (!store || !variable || !variable.hasNUses(3) ||
          contains(op, mayWrite) ||
          !getAuthorsName(variable.getDefiningOp()).empty())
        continue;
      auto load = store.getValue().getDefiningOp<emitc::LoadOp>();
      if (load && nested.contains(load) && load.getOperand() == variable &&
          !store.getVar().getDefiningOp<emitc::VariableOp>())
        choices[variable] = cast<emitc::IfOp>(op);
    }
  });
  for (auto [variable, branch] : choices) {
    nested.insert(variable.getDefiningOp());
    nested.insert(branch);
  }
}

/// A variable is declared by its first assignment where that can be.
void FunctionPrinter::printVariable(emitc::VariableOp op) {
  Operation *first = nullptr;
  bool firstReads = false;
  for (Operation *user : op->getUsers()) {
    Operation *statement = op->getBlock()->findAncestorOpInBlock(*user);
    if (!first || statement->isBeforeInBlock(first)) {
      first = statement;
      firstReads = false;
    }
    firstReads |= statement == first && !isa<emitc::AssignOp>(user);
  }
  if (firstReads || getAssignedVariable(first) != op.getResult())
    printLine(op, declareValue(op) + ";");
}

void FunctionPrinter::printAssignment(Operation *op, Value target,
                                      const Expression &value) {
  auto variable = target.getDefiningOp<emitc::VariableOp>();
  std::string left = variable && !names.contains(target)
                         ? declareValue(variable)
                         : getExpression(target).text;
  // A long target would leave the value too little room beside it.
  char space = left.size() > 40 ? softSpace : ' ';
  printLine(op, left + " =" + space + value.text + ";");
}

void FunctionPrinter::printAssignment(emitc::AssignOp op) {
  Operation *value = getNestedOp(op.getValue());
  std::optional<BinaryOperator> binary =
      value ? getBinaryOperator(value) : std::nullopt;
  if (binary &&
      !isa<emitc::CmpOp, emitc::LogicalAndOp, emitc::LogicalOrOp>(value) &&
      isa_and_present<emitc::LoadOp>(getNestedOp(value->getOperand(0)))) {
    std::string target = getExpression(value->getOperand(0)).text;
    bool isDeclared = nested.contains(op.getVar().getDefiningOp()) ||
                      names.contains(op.getVar());
    if (isDeclared && target == getExpression(op.getVar()).text) {
      std::string amount = getExpression(value->getOperand(1)).text;
      std::string symbol = binary->symbol.str();
      if (amount == "1" && binary->precedence == Precedence::Additive)
        return printLine(op, symbol + symbol + target + ";");
      return printLine(op, target + " " + symbol + "= " + amount + ";");
    }
  }
  printAssignment(op, op.getVar(), getExpression(op.getValue()));
}

static void printHints(Operation *loop, Writer &writer) {
  if (StringRef macro = getString(loop->getAttr(syntax::attr::prefix));
      !macro.empty())
    writer.writeLine(macro.str());
  if (StringRef pragma = getString(loop->getAttr(syntax::attr::pragma));
      !pragma.empty())
    writer.writeLine("#pragma " + pragma.str());
}

void FunctionPrinter::printFor(emitc::ForOp op) {
  std::string first = getExpression(op.getLowerBound()).text;
  std::string limit = getExpression(op.getUpperBound()).bind(Precedence::Shift);
  std::string step = getExpression(op.getStep()).text;

  StringRef wanted = getAuthorsName(op);
  for (StringRef usual : {"i", "j", "k", "l", "m", "n"})
    if (wanted.empty() && !isTaken(usual) && !authored.contains(usual))
      wanted = usual;
  std::string i = declareName(op.getInductionVar(), wanted);

  printHints(op, writer);
  printLine(op, std::string("for (") + groupStart +
                    declare(op.getInductionVar().getType(), i) + " = " + first +
                    ";" + softSpace + i + " < " + limit + ";" + softSpace +
                    (step == "1" ? "++" + i : i + " += " + step) + groupEnd +
                    ") {");
  printBlock(getStatements(op.getRegion()));
  writer.writeLine("}");
  visible.erase(declared.pop_back_val());
}

void FunctionPrinter::printIf(emitc::IfOp op) {
  if (Value variable = getAssignedVariable(op))
    return printAssignment(op, variable, buildChoice(op));

  for (StringRef opening = "if (";; opening = "} else if (") {
    Expression condition = getExpression(op.getCondition());
    SmallVector<Operation *> then = getStatements(op.getThenRegion());
    SmallVector<Operation *> otherwise = getStatements(op.getElseRegion());
    if (then.empty()) {
      condition.text = "!" + condition.bind(Precedence::Unary);
      std::swap(then, otherwise);
    }
    printLine(op, opening + condition.text + ") {");
    printBlock(then);
    if (otherwise.size() == 1 && isa<emitc::IfOp>(otherwise[0])) {
      op = cast<emitc::IfOp>(otherwise[0]);
      continue;
    }
    if (!otherwise.empty()) {
      writer.writeLine("} else {");
      printBlock(otherwise);
    }
    return writer.writeLine("}");
  }
}

static bool onlyBreaks(Region &region) {
  auto text = region.empty()
                  ? nullptr
                  : dyn_cast<emitc::VerbatimOp>(region.front().front());
  return text && text.getValue() == "break;";
}

/// A `do` that repeats forever. If it opens with `if (c) {} else break;`, then
/// it prints as `while (c)`.
void FunctionPrinter::printLoop(emitc::DoOp op) {
  auto repeats =
      cast<emitc::ExpressionOp>(op.getConditionRegion().front().front());
  if (!matchPattern(repeats.getRootOp(), m_One()))
    unsupported = op;

  SmallVector<Operation *> body = getStatements(op.getBodyRegion());
  std::string condition = "true";
  auto test = body.empty() ? nullptr : dyn_cast<emitc::IfOp>(body.front());
  if (test && onlyBreaks(test.getElseRegion()) &&
      getStatements(test.getThenRegion()).empty()) {
    condition = getExpression(test.getCondition()).text;
    body.erase(body.begin());
  }
  printHints(op, writer);
  printLine(op, "while (" + condition + ") {");
  printBlock(body);
  writer.writeLine("}");
}
