//===- Helpers.cpp - Formulas as functions --------------------------------===//

#include "Helpers.h"
#include "Tile/IR/Names.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile::numerics {

std::string spell(Type type, bool isSigned) {
  std::string name =
      TypeSwitch<Type, std::string>(getElementTypeOrSelf(type))
          .Case([](Float8E4M3FNType) { return "e4m3"; })
          .Case([](Float8E5M2Type) { return "e5m2"; })
          .Case([](Float8E8M0FNUType) { return "e8m0"; })
          .Case([](Float16Type) { return "half"; })
          .Default([&](Type element) {
            bool isUnsigned = !isSigned && element.isInteger();
            return (isUnsigned ? "u" : "") + getDtypeName(element);
          });
  if (auto vector = dyn_cast<VectorType>(type))
    name += (llvm::isDigit(name.back()) ? "x" : "") +
            std::to_string(vector.getNumElements());
  return name;
}

static Operation *getNeighbour(Formula formula) {
  return formula.getBuilder().getInsertionBlock()->getParentOp();
}

static Operation *getModule(Formula formula) {
  return SymbolTable::getNearestSymbolTable(getNeighbour(formula));
}

static func::FuncOp lookup(Operation *module, const Twine &name) {
  return dyn_cast_if_present<func::FuncOp>(
      SymbolTable::lookupSymbolIn(module, name.str()));
}

/// Starts a private function after the module's other helpers.
static func::FuncOp declare(Operation *module, const Twine &name,
                            FunctionType type) {
  Block &body = module->getRegion(0).front();
  OpBuilder builder(&body, llvm::find_if_not(body, [](Operation &op) {
    auto function = dyn_cast<func::FuncOp>(op);
    return function && (function.isExternal() || op.hasAttr(attr::helper));
  }));
  auto function =
      func::FuncOp::create(builder, builder.getUnknownLoc(), name.str(), type);
  function.setPrivate();
  return function;
}

static Formula call(Formula neighbour, func::FuncOp callee,
                    ValueRange arguments) {
  FormulaContext &where = neighbour.getFormulaContext();
  auto op = func::CallOp::create(where.builder, where.loc, callee, arguments);
  return {where, op.getResult(0)};
}

func::FuncOp getHelper(Operation *user, const Twine &name, TypeRange types,
                       ArrayRef<StringRef> names,
                       function_ref<Value(OpBuilder &, ValueRange)> body) {
  Operation *module = SymbolTable::getNearestSymbolTable(user);
  std::string symbol = name.str();
  // The author's functions keep their names.
  for (; Operation *taken = SymbolTable::lookupSymbolIn(module, symbol);
       symbol += '_')
    if (auto helper = dyn_cast<func::FuncOp>(taken);
        helper && helper->hasAttr(attr::helper) &&
        llvm::equal(helper.getArgumentTypes(), types))
      return helper;

  // It is not marked until it is complete, so that its callees go before it.
  OpBuilder builder(user->getContext());
  Location loc = builder.getUnknownLoc();
  auto helper = declare(module, symbol, builder.getFunctionType({}, {}));
  Block *entry = helper.addEntryBlock();
  for (auto [type, parameter] : llvm::zip_first(types, names))
    entry->addArgument(type, withName(loc, parameter));
  builder.setInsertionPointToStart(entry);
  Value result = body(builder, entry->getArguments());
  builder.setInsertionPointToEnd(entry);
  func::ReturnOp::create(builder, loc, result);
  helper.setType(builder.getFunctionType(types, result.getType()));
  helper->setAttr(attr::helper, builder.getUnitAttr());
  return helper;
}

Formula callHelper(const Twine &name, ArrayRef<Formula> arguments,
                   function_ref<Formula(ArrayRef<Formula>)> body) {
  auto values = llvm::to_vector_of<Value>(arguments);
  auto build = [&](OpBuilder &builder, ValueRange parameters) -> Value {
    FormulaContext where{builder, builder.getUnknownLoc(),
                         arguments[0].getTarget()};
    return body(llvm::map_to_vector(
        parameters, [&](Value value) { return Formula(where, value); }));
  };
  return call(arguments[0],
              getHelper(getNeighbour(arguments[0]), name,
                        ValueRange(values).getTypes(), {"x", "y", "z"}, build),
              values);
}

Formula outline(const Twine &stem, function_ref<Formula(Formula)> body,
                Formula x) {
  return callHelper(
      stem + "_" + spell(x.getType()), x,
      [&](ArrayRef<Formula> formulas) { return body(formulas[0]); });
}

Formula outline(const Twine &stem, function_ref<Formula(Formula, Formula)> body,
                Formula x, Formula y) {
  return callHelper(stem + "_" + spell(x.getType()), {x, y},
                    [&](ArrayRef<Formula> formulas) {
                      return body(formulas[0], formulas[1]);
                    });
}

Formula outlineCast(Formula x, Type element,
                    function_ref<Formula(Formula)> body, bool isSigned) {
  std::string name = spell(x.getType(), isSigned) + "_to_" +
                     spell(x.withElement(element), isSigned);
  return callHelper(
      name, x, [&](ArrayRef<Formula> formulas) { return body(formulas[0]); });
}

Formula callLibm(StringRef name, ArrayRef<Formula> arguments) {
  Formula x = arguments[0];
  Type element = x.getElementType();
  std::string symbol = (name + (element.isF32() ? "f" : "")).str();
  func::FuncOp function = lookup(getModule(x), symbol);
  if (!function)
    function =
        declare(getModule(x), symbol,
                x.getBuilder().getFunctionType(
                    SmallVector<Type>(arguments.size(), element), element));

  auto vector = dyn_cast<VectorType>(x.getType());
  if (!vector)
    return call(x, function, llvm::to_vector_of<Value>(arguments));
  Formula result = x;
  for (int64_t lane : llvm::seq(vector.getNumElements())) {
    SmallVector<Value> scalars;
    for (Formula argument : arguments)
      scalars.push_back(x.emit<vector::ExtractOp>(argument, lane));
    result = x.emit<vector::InsertOp>(call(x, function, scalars), result, lane);
  }
  return result;
}

Formula orLibm(Formula fast, Formula rare, StringRef name,
               ArrayRef<Formula> arguments) {
  FormulaContext &where = fast.getFormulaContext();
  auto branch = scf::IfOp::create(where.builder, where.loc, fast.getType(),
                                  any(rare), /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(where.builder);
  where.builder.setInsertionPointToStart(branch.thenBlock());
  Formula slow = callLibm(name, arguments);
  Value mixed = fast.isVector() ? select(rare, slow, fast) : slow;
  scf::YieldOp::create(where.builder, where.loc, mixed);
  where.builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(where.builder, where.loc, Value(fast));
  return Formula(where, branch.getResult(0)).named("result");
}

} // namespace mlir::tile::numerics
