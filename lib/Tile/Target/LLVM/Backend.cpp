//===- Backend.cpp - From the llvm dialect to optimised LLVM IR -----------===//

#include "Backend.h"
#include "Tile/Target/LLVM.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Target/LLVMIR/LLVMTranslationInterface.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Our attributes have been restated in LLVM's terms, so this ignores them.
struct TileTranslation : LLVMTranslationDialectInterface {
  using LLVMTranslationDialectInterface::LLVMTranslationDialectInterface;
};

/// Forwards errors, on which LLVM would otherwise end the process.
struct ErrorForwarder : llvm::DiagnosticHandler {
  explicit ErrorForwarder(Location loc) : loc(loc) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (info.getSeverity() != llvm::DS_Error)
      return true;
    std::string text;
    llvm::raw_string_ostream os(text);
    llvm::DiagnosticPrinterRawOStream printer(os);
    info.print(printer);
    emitError(loc) << "LLVM failed: " << text;
    return true;
  }

  Location loc;
};

/// Leaves out passes of NVPTX's that only tidy addresses and move instructions,
/// as ptxas does again.
struct PassGate : llvm::OptPassGate {
  explicit PassGate(llvm::Module &code) {
    for (llvm::Function &function : code)
      if (code.getTargetTriple().isNVPTX() && isLong(function))
        longFunctions.insert(("function (" + function.getName() + ")").str());
  }

  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef unit) const override {
    // LLVM 22's straight-line strength reduction builds an address from any
    // value that equals a term of it, even one that is poison there: an
    // `or disjoint` hoisted out of the branch that made it disjoint.
    if (pass == "slsr")
      return false;
    // These take quadratic time.
    return !longFunctions.contains(unit) ||
           (pass != "nary-reassociate" && pass != "machine-sink");
  }

  llvm::StringSet<> longFunctions;
};

} // namespace

void tile::registerLLVMTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  registry.addExtension(+[](MLIRContext *, TileDialect *dialect) {
    dialect->addInterfaces<TileTranslation>();
  });
}

void tile::initializeBackends() {
  // Naming each backend keeps the others out of the binary.
  [[maybe_unused]] static const bool once = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    // Shared addresses have 32 bits. NVPTX takes this only as an option.
    if (auto *option =
            llvm::cl::getRegisteredOptions().lookup("nvptx-short-ptr"))
      static_cast<llvm::cl::opt<bool> *>(option)->setValue(true);
    return true;
  }();
}

std::unique_ptr<llvm::TargetMachine>
tile::createMachine(Location loc, const llvm::Triple &triple, StringRef cpu,
                    StringRef features, llvm::CodeGenOptLevel level) {
  initializeBackends();
  std::string error;
  const llvm::Target *backend =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!backend) {
    emitError(loc) << error;
    return nullptr;
  }
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(backend->createTargetMachine(
      triple, cpu, features, options, llvm::Reloc::PIC_, std::nullopt, level));
}

std::unique_ptr<llvm::Module>
tile::translate(Operation *module, llvm::LLVMContext &context,
                const llvm::TargetMachine &machine) {
  for (Operation &op : module->getRegion(0).front())
    if (!isa<LLVM::LLVMFuncOp, LLVM::GlobalOp, gpu::GPUModuleOp>(op)) {
      op.emitOpError("is not lowered; run --tile-lower for the target "
                     "llvm or nvvm first");
      return nullptr;
    }
  context.setDiagnosticHandler(
      std::make_unique<ErrorForwarder>(module->getLoc()));
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "tile");
  if (!code)
    return nullptr;
  code->setTargetTriple(machine.getTargetTriple());
  code->setDataLayout(machine.createDataLayout());
  for (llvm::Function &function : *code)
    function.setDoesNotThrow();
  return code;
}

LogicalResult tile::generateCode(Location loc, llvm::Module &code,
                                 llvm::TargetMachine &machine,
                                 llvm::CodeGenFileType type,
                                 SmallVectorImpl<char> &output) {
  llvm::raw_svector_ostream os(output);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, os, nullptr, type))
    return emitError(loc) << "LLVM cannot generate code for "
                          << machine.getTargetTriple().str();
  PassGate gate(code);
  llvm::OptPassGate &usual = code.getContext().getOptPassGate();
  code.getContext().setOptPassGate(gate);
  passes.run(code);
  code.getContext().setOptPassGate(usual);
  return failure(code.getContext().getDiagHandlerPtr()->HasErrors);
}
