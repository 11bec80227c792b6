//===- ReadSignature.cpp - A mapped program's signature -------------------===//

#include "ReadSignature.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Synchronization.h"
#include "Tile/Utils/Programs.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Pass/Pass.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::driver;

/// The text of a string or symbol attribute, or nothing.
static std::string getText(Operation *op, StringRef name) {
  if (auto symbol = op->getAttrOfType<FlatSymbolRefAttr>(name))
    return symbol.getValue().str();
  auto text = op->getAttrOfType<StringAttr>(name);
  return text ? text.str() : "";
}

/// A formula is a tree, so one that reuses its parts can be far larger than the
/// IR. `budget` counts the operations that may still be read.
static Formula readFormula(func::FuncOp entry, OpFoldResult size, int &budget) {
  Formula formula{"unknown", 0, "", {}};
  if (!size || --budget < 0)
    return formula;
  if (std::optional<int64_t> value = getConstantIntValue(size))
    return {"constant", *value, "", {}};
  auto value = cast<Value>(size);
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    bool isSize = !!entry.getArgAttr(argument.getArgNumber(), attr::size);
    return {isSize ? "size" : "argument", 0, getName(value).str(), {}};
  }

  Operation *op = value.getDefiningOp();
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
    return readFormula(entry, op->getOperand(0), budget);
  if (!isArithOp(op) && !isa<ModOp>(op))
    return formula;
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  formula.operation = comparison ? stringifyEnum(comparison.getPredicate())
                                 : op->getName().stripDialect();
  for (Value operand : op->getOperands())
    formula.operands.push_back(readFormula(entry, operand, budget));
  return formula;
}

static std::vector<Formula> readFormulas(func::FuncOp entry,
                                         ArrayRef<OpFoldResult> sizes) {
  std::vector<Formula> formulas;
  for (OpFoldResult size : sizes) {
    int budget = 256;
    formulas.push_back(readFormula(entry, size, budget));
  }
  return formulas;
}

static Parameter readParameter(func::FuncOp entry, BlockArgument argument) {
  unsigned index = argument.getArgNumber();
  Parameter parameter;
  parameter.name = describe(argument, "argument " + std::to_string(index));
  auto tensor = dyn_cast<MemRefType>(argument.getType());
  if (!tensor) {
    parameter.dtype = (entry.getArgAttr(index, attr::isUnsigned) ? "u" : "") +
                      getDtypeName(argument.getType());
    return parameter;
  }
  parameter.dtype = getDtypeName(tensor.getElementType());
  parameter.isWorkspace = entry.getArgAttr(index, attr::workspace) != nullptr;
  parameter.isTensor = true;
  parameter.isWritten = entry.getArgAttr(index, attr::written) != nullptr;
  parameter.shape = readFormulas(entry, getSizes(argument));
  parameter.strides = readFormulas(entry, getDeclaredStrides(argument));
  return parameter;
}

static Signature readEntry(func::FuncOp entry) {
  Signature signature;
  signature.name = getText(entry, attr::program);

  std::map<int64_t, size_t> outputs;
  for (BlockArgument argument : entry.getArguments()) {
    unsigned index = argument.getArgNumber();
    if (entry.getArgAttr(index, attr::size) ||
        isa<HandleType>(argument.getType()))
      continue;
    if (auto result = entry.getArgAttrOfType<IntegerAttr>(index, attr::result))
      outputs[result.getInt()] = signature.parameters.size();
    signature.parameters.push_back(readParameter(entry, argument));
  }
  llvm::append_range(signature.outputs, llvm::make_second_range(outputs));
  return signature;
}

namespace {

class SignatureReader : public PassInstrumentation {
public:
  explicit SignatureReader(std::optional<Signature> &signature)
      : signature(signature) {}

  void runBeforePass(Pass *pass, Operation *module) override {
    if (pass->getArgument() != "tile-build-host-entry")
      return;
    SmallVector<func::FuncOp> programs = getPrograms(cast<ModuleOp>(module));
    if (programs.empty())
      return;
    program = programs.front();
    signature = readEntry(program);
  }

  void runAfterPass(Pass *, Operation *) override {
    if (!program)
      return;
    signature->packedEntry = getText(program, attr::packedEntry);
    signature->shapesEntry = getText(program, attr::shapesEntry);
    program = {};
  }

private:
  std::optional<Signature> &signature;
  /// Set while the host entry is being built.
  func::FuncOp program;
};

} // namespace

std::unique_ptr<PassInstrumentation>
driver::createSignatureReader(std::optional<Signature> &signature) {
  return std::make_unique<SignatureReader>(signature);
}
