//===- CPU.cpp - The LLVM IR of host and CPU code -------------------------===//
//
// The target's features alone choose the instructions, so that code for an
// older machine is the same everywhere. Its CPU only tunes their scheduling.
//
//===----------------------------------------------------------------------===//

#include "CPU.h"
#include "Tile/Target/LLVM.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace mlir;
using namespace mlir::tile;

static llvm::Triple getTriple(TargetAttr target) {
  llvm::Triple triple(llvm::sys::getProcessTriple());
  if (llvm::X86::parseArchX86(target.getArch()) != llvm::X86::CK_None)
    triple.setArch(llvm::Triple::x86_64);
  return triple;
}

static std::string getFeatureFlags(TargetAttr target) {
  // A GPU's features are not those of its host.
  if (target.isGPU())
    return "";
  SmallVector<std::string> flags;
  for (StringRef feature : llvm::split(target.getFeatures(), ','))
    if (!feature.empty())
      flags.push_back(("+" + feature).str());
  return llvm::join(flags, ",");
}

static void setTuning(llvm::Function &function, TargetAttr target,
                      const llvm::TargetMachine &machine) {
  if (target.isGPU() || target.getArch().empty())
    return;
  function.addFnAttr("target-cpu", machine.getTargetCPU());
  function.addFnAttr("target-features", machine.getTargetFeatureString());
  function.addFnAttr("tune-cpu", target.getArch());
  // Some CPUs are tuned to avoid their widest registers.
  if (target.hasFeature("avx512f"))
    function.addFnAttr("prefer-vector-width", "512");
}

FailureOr<CPUCode> tile::compileForCPU(ModuleOp module,
                                       llvm::LLVMContext &context) {
  TargetAttr target = TargetAttr::lookup(module);
  llvm::Triple triple = getTriple(target);
  CPUCode code;
  code.machine = createMachine(
      module.getLoc(), triple, triple.isX86() ? "x86-64" : "generic",
      getFeatureFlags(target), llvm::CodeGenOptLevel::Default);
  if (!code.machine)
    return failure();
  code.module = translate(module, context, *code.machine);
  if (!code.module)
    return failure();

  for (auto op : module.getOps<LLVM::LLVMFuncOp>()) {
    if (op.isExternal())
      continue;
    llvm::Function &function = *code.module->getFunction(op.getName());
    setTuning(function, target, *code.machine);
    if (op->hasAttr(attr::host) && !op.getAlwaysInline()) {
      function.addFnAttr(llvm::Attribute::OptimizeNone);
      function.addFnAttr(llvm::Attribute::NoInline);
    }
  }
  optimize(*code.module, *code.machine);
  return code;
}

/// Erases host functions, and whatever only they used.
static void eraseHostCode(llvm::Module &code) {
  for (llvm::Function &function : code)
    if (function.hasOptNone())
      function.deleteBody();
  for (llvm::Function &function : llvm::make_early_inc_range(code))
    if (function.isDeclaration() && function.use_empty())
      function.eraseFromParent();
  for (llvm::GlobalVariable &text : llvm::make_early_inc_range(code.globals()))
    if (text.use_empty())
      text.eraseFromParent();
}

LogicalResult tile::printLLVMIR(ModuleOp module, raw_ostream &os) {
  TargetAttr target = TargetAttr::lookup(module);
  if (target.isGPU())
    return emitError(module.getLoc())
           << "LLVM IR is printed for the target llvm, but this module is for "
           << stringifyTargetKind(target.getKind());
  llvm::LLVMContext context;
  FailureOr<CPUCode> code = compileForCPU(module, context);
  if (failed(code))
    return failure();
  eraseHostCode(*code->module);
  if (target.getArch().empty()) {
    code->module->setTargetTriple({});
    code->module->setDataLayout("");
  }
  code->module->print(os, nullptr);
  return success();
}
