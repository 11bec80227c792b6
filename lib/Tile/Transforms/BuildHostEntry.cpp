//===- BuildHostEntry.cpp - Generate a program's packed entry -------------===//

#include "ArgumentChecker.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::tile {
#define GEN_PASS_DEF_BUILDHOSTENTRY
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Adds a host function after `program`, and points `b` into it.
static func::FuncOp addEntry(Emitter &b, SymbolTable &symbols,
                             func::FuncOp program, const Twine &name,
                             ArrayRef<std::pair<StringRef, Type>> parameters) {
  auto types = llvm::to_vector(llvm::make_second_range(parameters));
  auto entry = func::FuncOp::create(b.getLoc(), name.str(),
                                    b.getFunctionType(types, b.getI32Type()));
  entry->setAttr(attr::host, b.getUnitAttr());
  for (auto [position, parameter] : llvm::enumerate(parameters))
    entry.setArgAttr(position, attr::name, b.getStringAttr(parameter.first));
  symbols.insert(entry, std::next(program->getIterator()));
  b.setInsertionPointToStart(entry.addEntryBlock());
  return entry;
}

static LogicalResult buildPackedEntry(SymbolTable &symbols,
                                      func::FuncOp program, StringRef stem) {
  Emitter b(program);
  Type handle = HandleType::get(b.getContext());
  func::FuncOp entry = addEntry(b, symbols, program, "__tvm_ffi_" + stem,
                                {{"self", handle},
                                 {"args", handle},
                                 {"num_args", b.getI32Type()},
                                 {"result", handle}});
  program->setAttr(attr::packedEntry, entry.getNameAttr());

  ArgumentChecker checker(b, program, entry.getArgument(1),
                          entry.getArgument(2));
  if (failed(checker.checkInputs()))
    return failure();
  checker.checkOutputs();
  SmallVector<Value> arguments;
  for (Value parameter : program.getArguments())
    arguments.push_back(parameter.getType() == handle
                            ? entry.getArgument(0)
                            : checker.getValue(parameter));
  func::ReturnOp::create(
      b, func::CallOp::create(b, program, arguments).getResults());
  return success();
}

/// The packed entry's checks, without its launches.
static void buildCheckEntry(SymbolTable &symbols, func::FuncOp program,
                            StringRef stem) {
  Emitter b(program);
  func::FuncOp entry = addEntry(b, symbols, program, stem + "_check",
                                {{"args", HandleType::get(b.getContext())},
                                 {"num_args", b.getI32Type()}});
  ArgumentChecker checker(b, program, entry.getArgument(0),
                          entry.getArgument(1));
  (void)checker.checkInputs();
  checker.checkOutputs();
  func::ReturnOp::create(b, b.i32(0));
}

static void buildShapesEntry(SymbolTable &symbols, func::FuncOp program,
                             StringRef stem) {
  Emitter b(program);
  func::FuncOp entry = addEntry(
      b, symbols, program, stem + "_shapes",
      {{"args", HandleType::get(b.getContext())},
       {"num_args", b.getI32Type()},
       {"dims", MemRefType::get({ShapedType::kDynamic}, b.getI64Type())}});
  program->setAttr(attr::shapesEntry, entry.getNameAttr());

  ArgumentChecker checker(b, program, entry.getArgument(0),
                          entry.getArgument(1));
  (void)checker.checkInputs();
  int64_t written = 0;
  for (BlockArgument output : program.getArguments()) {
    if (!checker.isOutput(output))
      continue;
    for (auto [dim, size] : llvm::enumerate(getSizes(output))) {
      Value extent = b.resize(checker.getValue(size), b.getI64Type());
      checker.require(b.compare(Emitter::Predicate::sge, extent, b.number(0)),
                      "dimension " + Twine(dim) + " of " +
                          checker.getLabel(output) + " would be %lld",
                      extent);
      WriteOp::create(b, extent, entry.getArgument(2), b.i32(written++));
    }
  }
  func::ReturnOp::create(b, b.i32(0));
}

static LogicalResult buildEntries(SymbolTable &symbols, func::FuncOp program) {
  if (!program->hasAttr(attr::host) ||
      !program->getAttrOfType<StringAttr>(attr::program))
    return program.emitError("a program's kernels must be outlined before its "
                             "host entry is built");
  std::string stem = program.getName().str();
  symbols.remove(program);
  program.setName(stem + "_run");
  symbols.insert(program);

  bool hasDynamicOutput = false;
  for (BlockArgument parameter : program.getArguments()) {
    unsigned position = parameter.getArgNumber();
    if (!program.getArgAttr(position, attr::result) &&
        !program.getArgAttr(position, attr::workspace))
      continue;
    auto type = dyn_cast<MemRefType>(parameter.getType());
    if (!type || !type.getLayout().isIdentity())
      return emitError(parameter.getLoc())
             << getName(parameter)
             << " is an output, so it must be a contiguous tensor";
    hasDynamicOutput |= !type.hasStaticShape();
  }
  if (failed(buildPackedEntry(symbols, program, stem)))
    return failure();
  bool isExported = program->hasAttr(attr::exported);
  if (hasDynamicOutput || isExported)
    buildShapesEntry(symbols, program, stem);
  if (isExported)
    buildCheckEntry(symbols, program, stem);

  for (Operation &op : llvm::make_early_inc_range(program.front()))
    if (isa<BindOp, cf::AssertOp>(op))
      op.erase();
  return success();
}

namespace {

struct BuildHostEntryPass : tile::impl::BuildHostEntryBase<BuildHostEntryPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp program : getPrograms(getOperation()))
      if (!program->hasAttr(attr::packedEntry) &&
          failed(buildEntries(symbols, program)))
        return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function->hasAttr(attr::host))
        eraseDeadOps(function);
  }
};

} // namespace
