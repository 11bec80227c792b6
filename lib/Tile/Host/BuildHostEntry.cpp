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

/// A program or one of its fallbacks, and what its kernels assume of a call.
struct Version {
  func::FuncOp function;
  /// The position of a tensor, and its alignment in bytes.
  SmallVector<std::pair<unsigned, int64_t>> alignments;
};

} // namespace

/// `program` and then its fallbacks, in the order in which a call tries them.
static SmallVector<Version> takeVersions(SymbolTable &symbols,
                                         func::FuncOp program) {
  SmallVector<Version> versions;
  for (func::FuncOp function = program; function;
       function = takeFallback(symbols, function)) {
    Version &version = versions.emplace_back(Version{function, {}});
    for (auto [position, type] : llvm::enumerate(function.getArgumentTypes()))
      if (auto bytes =
              function.getArgAttrOfType<IntegerAttr>(position, attr::align);
          bytes && isa<MemRefType>(type))
        version.alignments.emplace_back(position, bytes.getInt());
  }
  return versions;
}

/// The condition of `assumption`, on `arguments` in place of its function's.
static Value buildAssumed(KernelBuilder &b, AssumeOp assumption,
                          ValueRange arguments) {
  IRMapping mapping;
  mapping.map(assumption->getBlock()->getArguments(), arguments);
  return recompute(b, assumption.getCondition(), assumption->getParentOp(),
                   mapping);
}

/// Leaves the program demanding of a call exactly what its last version
/// assumes.
static void demandLast(ArrayRef<Version> versions) {
  func::FuncOp program = versions.front().function;
  func::FuncOp last = versions.back().function;
  for (unsigned position : llvm::make_first_range(versions.front().alignments))
    if (Attribute bytes = last.getArgAttr(position, attr::align))
      program.setArgAttr(position, attr::align, bytes);
    else
      program.removeArgAttr(position, attr::align);
  KernelBuilder b(program.front().getTerminator());
  for (AssumeOp assumption : last.getOps<AssumeOp>())
    cf::AssertOp::create(b, buildAssumed(b, assumption, program.getArguments()),
                         assumption.getMessage());
}

/// Calls the first of `versions` that suits the call, and returns the status.
static Value buildCall(KernelBuilder &b, ArrayRef<Version> versions,
                       ValueRange arguments) {
  func::FuncOp function = versions.front().function;
  if (versions.size() == 1)
    return func::CallOp::create(b, function, arguments).getResult(0);
  Value isAligned = b.boolean(true);
  for (auto [position, bytes] : versions.front().alignments)
    isAligned = b.both(
        isAligned,
        buildIsAligned(b, AddressOp::create(b, arguments[position]), bytes));
  for (AssumeOp assumption : function.getOps<AssumeOp>())
    isAligned = b.both(isAligned, buildAssumed(b, assumption, arguments));
  auto call = [&](ArrayRef<Version> callees) {
    return [=](OpBuilder &outer, Location loc) {
      KernelBuilder inner(loc, outer);
      scf::YieldOp::create(inner, buildCall(inner, callees, arguments));
    };
  };
  return scf::IfOp::create(b, b.named(isAligned, "is_aligned"),
                           call(versions.take_front()),
                           call(versions.drop_front()))
      .getResult(0);
}

static LogicalResult buildPackedEntry(SymbolTable &symbols,
                                      func::FuncOp program,
                                      ArrayRef<Version> versions,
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
  func::ReturnOp::create(b, buildCall(b, versions, arguments));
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
    if (isa<AssumeOp, BindOp, cf::AssertOp>(op))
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
  SmallVector<Version> versions = takeVersions(symbols, program);
  demandLast(versions);
  if (failed(buildPackedEntry(symbols, program, versions, stem)))
    return failure();
  bool isExported = program->hasAttr(attr::exported);
  if (hasDynamicOutput || isExported)
    buildShapesEntry(symbols, program, stem);
  if (isExported)
    buildCheckEntry(symbols, program, stem);

  eraseChecks(program);
  for (Version &fallback : llvm::drop_begin(versions)) {
    eraseChecks(fallback.function);
    fallback.function->removeAttr(attr::program);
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
