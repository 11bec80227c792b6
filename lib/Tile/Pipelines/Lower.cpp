//===- Lower.cpp - Lower programs, and nothing else in their module -------===//
//
// A module that holds only programs is lowered in place. Where it also holds a
// host compiler's code, the programs first move to a module of their own, so
// that no pass can touch the rest:
//
//   func.func @main() { call @add(...) }     untouched
//   func.func @add(...)                      a wrapper with the old signature
//   module { ... }                           the lowered programs
//
// Target llvm's result is upstream IR, so it then rejoins the host's module.
//
//===----------------------------------------------------------------------===//

#include "HostWrapper.h"
#include "Tile/IR/Walk.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Utils/Programs.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

/// Ties a program, whatever it is renamed to, to its wrapper.
constexpr StringLiteral wrapperAttr = "tile.wrapper";

/// `programs`, then every function that they call.
static SetVector<Operation *> withCallees(ArrayRef<func::FuncOp> programs) {
  SetVector<Operation *> functions(llvm::from_range, programs);
  for (size_t next = 0; next < functions.size(); ++next)
    for (func::CallOp call : collect<func::CallOp>(functions[next]))
      functions.insert(
          SymbolTable::lookupNearestSymbolFrom(call, call.getCalleeAttr()));
  return functions;
}

/// Copies `functions` to a new module inside `host`. Of the originals, it keeps
/// what the host may still need, and of programs only the declarations.
static ModuleOp isolate(ModuleOp host, ArrayRef<func::FuncOp> programs,
                        ArrayRef<Operation *> functions) {
  auto b = OpBuilder::atBlockEnd(host.getBody());
  auto inner = ModuleOp::create(b, host.getLoc());
  b.setInsertionPointToEnd(inner.getBody());
  for (auto function : host.getOps<func::FuncOp>())
    if (llvm::is_contained(functions, function))
      b.clone(*function);

  for (func::FuncOp program : programs)
    program.eraseBody();
  for (Operation *op : functions.drop_front(programs.size()))
    if (auto helper = cast<func::FuncOp>(op);
        helper.isPrivate() && helper.symbolKnownUseEmpty(host))
      helper.erase();
  for (func::FuncOp program : programs) {
    if (program.symbolKnownUseEmpty(host)) {
      program.erase();
      continue;
    }
    auto copy = inner.lookupSymbol<func::FuncOp>(program.getName());
    copy.setPublic();
    copy->setAttr(wrapperAttr, program.getNameAttr());
    program->removeAttr(attr::program);
  }
  return inner;
}

static LogicalResult buildWrappers(ModuleOp host, ModuleOp inner) {
  for (auto entry : inner.getOps<func::FuncOp>()) {
    auto name = dyn_cast_if_present<StringAttr>(entry->removeAttr(wrapperAttr));
    if (!name)
      continue;
    auto wrapper = host.lookupSymbol<func::FuncOp>(name);
    // A host's memref gives each such element a byte, and the entry packs them.
    if (llvm::any_of(wrapper.getArgumentTypes(), isSubByte) ||
        llvm::any_of(wrapper.getResultTypes(), isSubByte))
      return wrapper.emitError(
          "a host function cannot pass tensors of 4-bit elements; pass their "
          "bytes, and take a 'tile.view' of them");
    // Only the host knows its device, its stream and its allocator.
    if (TargetAttr::lookup(inner).isGPU())
      wrapper.setPrivate();
    else
      buildHostWrapper(wrapper, entry);
  }
  return success();
}

static bool isDeclaration(Operation *op) {
  auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
  return function && function.isExternal();
}

static LogicalResult rejoin(ModuleOp host, ModuleOp inner) {
  SymbolTable theirs(host);
  SymbolTable ours(inner);
  for (Operation &op : llvm::make_early_inc_range(inner.getOps())) {
    Operation *rival = theirs.lookup(SymbolTable::getSymbolName(&op));
    if (!rival)
      continue;
    auto linkage = op.getAttrOfType<LLVM::LinkageAttr>("linkage");
    if (linkage && linkage.getLinkage() != LLVM::Linkage::External) {
      if (failed(ours.renameToUnique(&op, {&theirs})))
        return failure();
    } else if (isDeclaration(&op) && isa<LLVM::LLVMFuncOp>(rival)) {
      ours.erase(&op);
    } else if (isDeclaration(rival)) {
      theirs.erase(rival);
    } else {
      return rival->emitError("the lowered programs need the name ")
             << SymbolTable::getSymbolName(&op);
    }
  }
  host.getBody()->getOperations().splice(inner->getIterator(),
                                         inner.getBody()->getOperations());
  inner.erase();
  return success();
}

namespace {

class LowerPass : public PassWrapper<LowerPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerPass)

  LowerPass() = default;
  LowerPass(const LowerPass &other) : PassWrapper(other) {}
  explicit LowerPass(const LowerOptions &options) {
    target = options.target.getValue();
    arch = options.arch.getValue();
    cpu = options.cpu.getValue();
    disable = options.disable.getValue();
    assumeAligned = options.assumeAligned.getValue();
  }

  StringRef getName() const override { return "Lower"; }
  StringRef getArgument() const override { return "tile-lower"; }
  StringRef getDescription() const override {
    return "Lower tile IR for tile-translate";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    buildMapping().getDependentDialects(registry);
    buildBackEnd().getDependentDialects(registry);
    registry.insert<LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

private:
  OpPassManager buildMapping() const {
    LowerOptions options;
    options.target = target.getValue();
    options.arch = arch.getValue();
    options.cpu = cpu.getValue();
    options.disable = disable.getValue();
    options.assumeAligned = assumeAligned.getValue();
    OpPassManager pm(ModuleOp::getOperationName());
    buildMappingPipeline(pm, options);
    return pm;
  }

  OpPassManager buildBackEnd() const {
    OpPassManager pm(ModuleOp::getOperationName());
    // The mapping's first pass reports an unknown target.
    if (std::optional<TargetKind> kind = symbolizeTargetKind(target))
      buildBackEndPipeline(pm, *kind);
    return pm;
  }

  LogicalResult lower(ModuleOp module) {
    OpPassManager mapping = buildMapping();
    OpPassManager backEnd = buildBackEnd();
    SmallVector<func::FuncOp> programs = getPrograms(module);
    SetVector<Operation *> functions = withCallees(programs);
    if (functions.size() == module.getBody()->getOperations().size())
      return failure(failed(runPipeline(mapping, module)) ||
                     failed(runPipeline(backEnd, module)));

    ModuleOp inner = isolate(module, programs, functions.getArrayRef());
    if (failed(runPipeline(mapping, inner)))
      return failure();
    if (failed(buildWrappers(module, inner)) ||
        failed(runPipeline(backEnd, inner)))
      return failure();
    return TargetAttr::lookup(inner).getKind() == TargetKind::LLVM
               ? rejoin(module, inner)
               : success();
  }

  Option<std::string> target{*this, "target",
                             llvm::cl::desc("c, llvm, cuda or nvvm"),
                             llvm::cl::init("c")};
  Option<std::string> arch{*this, "arch", llvm::cl::desc("sm_80 by default")};
  Option<std::string> cpu{*this, "cpu", llvm::cl::desc("Portable by default")};
  Option<std::string> disable{
      *this, "disable", llvm::cl::desc("Features of sm_90a to leave unused")};
  Option<bool> assumeAligned{*this, "assume-aligned",
                             llvm::cl::desc("Refuse misaligned tensors")};
};

} // namespace

std::unique_ptr<Pass> tile::createLowerPass(const LowerOptions &options) {
  return std::make_unique<LowerPass>(options);
}

ModuleOp tile::findLowered(ModuleOp module) {
  for (ModuleOp inner : module.getOps<ModuleOp>())
    if (inner->hasAttr(attr::target))
      return inner;
  return module;
}
