//===- ResolveSignature.cpp - Make every parameter explicit ---------------===//
//
// Before: outputs are `tile.empty` results, and sizes are symbols or `?`.
// After: the parameters are the author's, then outputs and workspace, then
// sizes. Each dynamic tensor has a `tile.bind`, and the kernels come last.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Inputs.h"
#include "Tile/Checks/ProgramRules.h"
#include "Tile/Host/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::tile {
#define GEN_PASS_DEF_RESOLVESIGNATURE
#include "Tile/Host/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static Value appendParameter(func::FuncOp program, Type type, Location loc,
                             StringRef role, Attribute value) {
  unsigned position = program.getNumArguments();
  (void)program.insertArgument(position, type, {}, loc);
  program.setArgAttr(position, role, value);
  return program.getArgument(position);
}

static Value appendSize(func::FuncOp program, Type type, Location loc,
                        const Twine &name) {
  return appendParameter(program, type, withName(loc, name), attr::size,
                         UnitAttr::get(program.getContext()));
}

static void passTensors(func::FuncOp program) {
  auto exit = cast<func::ReturnOp>(program.front().getTerminator());
  SmallVector<Value> results(exit.getOperands());
  exit.getOperandsMutable().clear();
  program.setType(
      program.getFunctionType().clone(program.getArgumentTypes(), {}));
  program.removeResAttrsAttr();

  for (EmptyOp empty : collect<EmptyOp>(program)) {
    KernelBuilder b(empty);
    const auto *result = llvm::find(results, empty.getResult());
    Value tensor =
        result == results.end()
            ? appendParameter(program, empty.getType(), empty.getLoc(),
                              attr::workspace, b.getUnitAttr())
            : appendParameter(program, empty.getType(), empty.getLoc(),
                              attr::result,
                              b.getI64IntegerAttr(result - results.begin()));
    if (!empty.getSizes().empty())
      BindOp::create(b, tensor, empty.getSizes(), ValueRange());
    empty.replaceAllUsesWith(tensor);
    empty.erase();
  }
}

static void nameParameters(func::FuncOp program) {
  for (BlockArgument parameter : program.getArguments()) {
    std::string name = getName(parameter).str();
    if (name.empty())
      name = "arg" + std::to_string(parameter.getArgNumber());
    program.setArgAttr(parameter.getArgNumber(), attr::name,
                       StringAttr::get(program.getContext(), name));
  }
}

static LogicalResult passSymbols(func::FuncOp program) {
  llvm::StringMap<Value> sizes;
  for (SymbolOp symbol : collect<SymbolOp>(program)) {
    if (!symbol.use_empty()) {
      Value &size = sizes[symbol.getName()];
      if (!size)
        size = appendSize(program, symbol.getType(), symbol.getLoc(),
                          symbol.getName());
      if (size.getType() != symbol.getType())
        return symbol.emitError("the dynamic size ")
               << symbol.getName() << " has two dtypes";
      symbol.replaceAllUsesWith(size);
    }
    symbol.erase();
  }
  return success();
}

/// Gives each `?` of an unbound tensor a size of its own.
static void bindTensors(func::FuncOp program) {
  for (Value tensor : llvm::to_vector(program.getArguments())) {
    auto type = dyn_cast<MemRefType>(tensor.getType());
    if (!type || getBinding(tensor))
      continue;
    auto b = KernelBuilder::atBlockBegin(withoutName(tensor.getLoc()),
                                         &program.front());
    auto invent = [&](ArrayRef<OpFoldResult> entries, StringRef kind) {
      SmallVector<Value> values;
      for (auto [dim, entry] : llvm::enumerate(entries))
        if (!entry)
          values.push_back(appendSize(program, b.getI64Type(), tensor.getLoc(),
                                      getName(tensor) + kind + Twine(dim)));
      return values;
    };
    SmallVector<Value> sizes = invent(getSizes(tensor), "_size");
    SmallVector<Value> strides = invent(getDeclaredStrides(tensor), "_stride");
    if (!sizes.empty() || !strides.empty())
      BindOp::create(b, tensor, sizes, strides);
  }
}

static void replaceIndexType(func::FuncOp program) {
  Type i64 = IntegerType::get(program.getContext(), 64);
  auto retype = [&](Value value) {
    if (value.getType().isIndex())
      value.setType(i64);
  };
  program.walk([&](Operation *op) {
    llvm::for_each(op->getResults(), retype);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), retype);
  });
  program.setType(
      program.getFunctionType().clone(program.front().getArgumentTypes(), {}));

  program.walk([&](Operation *op) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op);
        constant && constant.getValue().getType().isIndex())
      constant.setValueAttr(
          IntegerAttr::get(i64, *getConstantIntValue(constant.getValue())));
    if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
      return;
    Value source = op->getOperand(0);
    Type from = IntegerType::get(
        op->getContext(), source.getType().getIntOrFloatBitWidth(),
        isa<arith::IndexCastOp>(op) ? IntegerType::Signless
                                    : IntegerType::Unsigned);
    KernelBuilder b(op);
    Type to = op->getResultTypes()[0];
    op->getResult(0).replaceAllUsesWith(from.isSignlessInteger() ||
                                                to.isInteger(1)
                                            ? b.resize(source, to)
                                            : b.convert(source, from, to));
    op->erase();
  });
}

static LogicalResult replaceDims(func::FuncOp program) {
  DominanceInfo dominance;
  for (memref::DimOp dim : collect<memref::DimOp>(program)) {
    SmallVector<OpFoldResult> sizes = getSizes(dim.getSource());
    int64_t index = getConstantIntValue(dim->getOperand(1)).value_or(-1);
    if (index < 0 || static_cast<size_t>(index) >= sizes.size())
      return dim.emitOpError("expects a constant dimension of its buffer");
    if (auto size = dyn_cast<Value>(sizes[index]);
        size && !dominance.properlyDominates(size, dim))
      return dim.emitOpError("reads a size before it is computed");
    KernelBuilder b(dim);
    dim->getResult(0).replaceAllUsesWith(
        b.resize(sizes[index], b.getI64Type()));
    dim.erase();
  }
  return success();
}

/// Whether nothing but ops without effects depends on `op`.
static bool isUnused(Operation *op) {
  SetVector<Operation *> dependents(llvm::from_range, op->getUsers());
  for (size_t next = 0; next < dependents.size(); ++next) {
    if (!wouldOpBeTriviallyDead(dependents[next]))
      return false;
    dependents.insert_range(dependents[next]->getUsers());
  }
  return true;
}

/// States that a dynamic view is as large as its source, for the host entry.
static LogicalResult assertViewSizes(func::FuncOp program) {
  for (ViewOp view : collect<ViewOp>(program)) {
    if (view.getType().hasStaticShape() &&
        view.getSource().getType().hasStaticShape())
      continue;
    // A tensor that nothing uses may be None, and then has no sizes.
    if (isUnused(view))
      continue;
    KernelBuilder b(view);
    auto kernel = view->getParentOfType<KernelOp>();
    if (kernel)
      b.setInsertionPoint(kernel);
    IRMapping outside;
    // They count in bytes, or in halves of one.
    unsigned unit =
        isSubByte(view.getType()) || isSubByte(view.getSource().getType()) ? 4
                                                                           : 8;
    SmallVector<Value> bytes;
    for (Value buffer : {Value(view.getSource()), Value(view)}) {
      bytes.push_back(b.i64(getElementBits(buffer.getType()) / unit));
      for (OpFoldResult size : getSizes(buffer)) {
        if (auto value = dyn_cast<Value>(size); value && kernel) {
          if (!isInvariant(value, kernel))
            return view.emitOpError("expects sizes that follow from the "
                                    "program's parameters");
          size = recompute(b, value, kernel, outside);
        }
        bytes.back() = b.mul(bytes.back(), size);
      }
    }
    cf::AssertOp::create(b, b.equal(bytes[0], bytes[1]),
                         describe(getStorage(view), "a tensor") +
                             " has the wrong shape for a view of it: their "
                             "sizes in bytes differ");
  }
  return success();
}

/// Leaves the asserts outside kernels to the host entry.
static void hoistAsserts(func::FuncOp program) {
  for (AssertOp check : llvm::to_vector(program.getOps<AssertOp>())) {
    KernelBuilder b(check);
    cf::AssertOp::create(b, check.getCondition(), check.getMessage());
    check.erase();
  }
}

/// Generated symbols start with this, so it must be a C identifier.
static std::string getStem(StringRef name) {
  std::string stem = name.empty() || llvm::isDigit(name.front()) ? "tile_" : "";
  for (char c : name)
    stem += llvm::isAlnum(c) || c == '_'
                ? std::string(1, c)
                : "x" + llvm::utohexstr(static_cast<uint8_t>(c), true, 2);
  return stem;
}

namespace {

struct ResolveSignaturePass
    : tile::impl::ResolveSignatureBase<ResolveSignaturePass> {
  LogicalResult resolve(func::FuncOp program, SymbolTable &symbols) {
    Operation *exit = program.front().getTerminator();
    for (KernelOp kernel : collect<KernelOp>(program))
      kernel->moveBefore(exit);
    passTensors(program);
    nameParameters(program);
    if (failed(passSymbols(program)))
      return failure();
    bindTensors(program);
    nameParameters(program);
    replaceIndexType(program);
    hoistAsserts(program);

    if (!program->getAttrOfType<StringAttr>(attr::program))
      program->setAttr(attr::program, program.getNameAttr());
    symbols.remove(program);
    program.setName(getStem(program.getName()));
    symbols.insert(program);
    return failure(failed(replaceDims(program)) ||
                   failed(assertViewSizes(program)));
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<cf::ControlFlowDialect>();
  }

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp program : getPrograms(getOperation()))
      if (failed(checkOps(program)) || failed(resolve(program, symbols)))
        return signalPassFailure();
  }
};

} // namespace
