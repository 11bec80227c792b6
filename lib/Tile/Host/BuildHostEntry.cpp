//===- BuildHostEntry.cpp - Generate a program's packed entry -------------===//
//
// Before:
//   func.func @scale(%X: memref<8xf32>) -> i32 attributes {tile.host}
// After:
//   func.func @scale_run(%X: memref<8xf32>) -> i32
//   func.func @__tvm_ffi_scale(%self, %args, %num_args, %result) -> i32 {
//     tile_machine.require %is_f32, "scale: X must have dtype float32..."
//     %X = tile_machine.argument %args[0] data : memref<8xf32>
//     %status = call @scale_run(%X)
//
// Runs after --tile-cpu-outline-kernels or --tile-gpu-outline-kernels, once the
// alignment that the kernels rely on is settled.
//
//===----------------------------------------------------------------------===//

#include "ArgumentChecker.h"
#include "Tile/Host/Fallback.h"
#include "Tile/Host/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::tile {
#define GEN_PASS_DEF_BUILDHOSTENTRY
#include "Tile/Host/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Adds a host function after `program`, and points `b` into it.
static func::FuncOp addEntry(KernelBuilder &b, SymbolTable &symbols,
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

namespace {

/// A program's twin, and what a call must have to do without it.
struct Fallback {
  func::FuncOp twin;
  /// The position of a tensor, and its alignment in bytes.
  SmallVector<std::pair<unsigned, int64_t>> avoidedBy;
};

} // namespace

/// Leaves `program` asking only for the alignment that its fallback needs too.
static Fallback relaxAlignment(SymbolTable &symbols, func::FuncOp program) {
  Fallback fallback{takeFallback(symbols, program), {}};
  if (!fallback.twin)
    return fallback;
  for (unsigned position : llvm::seq(program.getNumArguments())) {
    auto wide = program.getArgAttrOfType<IntegerAttr>(position, attr::align);
    if (!wide || !isa<MemRefType>(program.getArgumentTypes()[position]))
      continue;
    fallback.avoidedBy.emplace_back(position, wide.getInt());
    program.removeArgAttr(position, attr::align);
    if (Attribute narrow = fallback.twin.getArgAttr(position, attr::align))
      program.setArgAttr(position, attr::align, narrow);
  }
  return fallback;
}

/// Calls the program or its fallback, and returns the status.
static Value buildCall(KernelBuilder &b, func::FuncOp program,
                       const Fallback &fallback, ValueRange arguments) {
  if (!fallback.twin)
    return func::CallOp::create(b, program, arguments).getResult(0);
  Value isAligned = b.boolean(true);
  for (auto [position, bytes] : fallback.avoidedBy)
    isAligned = b.both(
        isAligned,
        buildIsAligned(b, AddressOp::create(b, arguments[position]), bytes));
  auto call = [&](func::FuncOp callee) {
    return [=](OpBuilder &inner, Location loc) {
      scf::YieldOp::create(
          inner, loc,
          func::CallOp::create(inner, loc, callee, arguments).getResults());
    };
  };
  return scf::IfOp::create(b, b.named(isAligned, "is_aligned"), call(program),
                           call(fallback.twin))
      .getResult(0);
}

static LogicalResult buildPackedEntry(SymbolTable &symbols,
                                      func::FuncOp program,
                                      const Fallback &fallback,
                                      StringRef stem) {
  KernelBuilder b(program);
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
  func::ReturnOp::create(b, buildCall(b, program, fallback, arguments));
  return success();
}

/// The packed entry's checks, without its launches.
static void buildCheckEntry(SymbolTable &symbols, func::FuncOp program,
                            StringRef stem) {
  KernelBuilder b(program);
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
  KernelBuilder b(program);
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
      checker.require(
          b.compare(KernelBuilder::Predicate::sge, extent, b.number(0)),
          "dimension " + Twine(dim) + " of " + checker.getLabel(output) +
              " would be %lld",
          extent);
      WriteOp::create(b, extent, entry.getArgument(2), b.i32(written++));
    }
  }
  func::ReturnOp::create(b, b.i32(0));
}

/// Erases what the entries have taken over.
static void eraseChecks(func::FuncOp program) {
  for (Operation &op : llvm::make_early_inc_range(program.front()))
    if (isa<BindOp, cf::AssertOp>(op))
      op.erase();
}

static LogicalResult buildEntries(SymbolTable &symbols, func::FuncOp program) {
  if (!program->hasAttr(attr::host) || program.getNumResults() != 1 ||
      !program.getResultTypes()[0].isSignlessInteger(32) ||
      !program->getAttrOfType<StringAttr>(attr::program))
    return program.emitError("a program's kernels must be outlined before its "
                             "host entry is built");
  for (Value parameter : program.getArguments())
    if (isa<MemRefType>(parameter.getType()) &&
        (llvm::is_contained(getSizes(parameter), OpFoldResult()) ||
         llvm::is_contained(getDeclaredStrides(parameter), OpFoldResult())))
      return program.emitOpError("needs --tile-resolve-signature first");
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
  Fallback fallback = relaxAlignment(symbols, program);
  if (failed(buildPackedEntry(symbols, program, fallback, stem)))
    return failure();
  bool isExported = program->hasAttr(attr::exported);
  if (hasDynamicOutput || isExported)
    buildShapesEntry(symbols, program, stem);
  if (isExported)
    buildCheckEntry(symbols, program, stem);

  eraseChecks(program);
  if (fallback.twin) {
    eraseChecks(fallback.twin);
    fallback.twin->removeAttr(attr::program);
  }
  return success();
}

/// Whether `function` is a fallback whose program has its entries already.
static bool isFallback(func::FuncOp function) {
  return function->hasAttr(attr::host) && !function->hasAttr(attr::program);
}

namespace {

struct BuildHostEntryPass : tile::impl::BuildHostEntryBase<BuildHostEntryPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp program : getPrograms(getOperation()))
      if (!program->hasAttr(attr::packedEntry) && !isFallback(program) &&
          failed(buildEntries(symbols, program)))
        return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function->hasAttr(attr::host))
        eraseDeadOps(function);
  }
};

} // namespace
