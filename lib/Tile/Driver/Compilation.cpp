//===- Compilation.cpp - One program on its way to one target -------------===//

#include "Tile/Driver/Compilation.h"
#include "BugReporter.h"
#include "ReadSignature.h"
#include "Session.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Target/LLVM.h"
#include "Tile/Target/Source.h"
#include "Tile/Utils/Remarks.h"
#include "VerifyChanges.h"
#include "llvm/ADT/StringExtras.h"

#include <array>
#include <mutex>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::driver;

namespace {
/// `HostLLVM` leaves the kernels alone, since they may call foreign CUDA.
enum class BackEnd { EmitC, LLVM, HostLLVM };
} // namespace

struct Compilation::State {
  /// A context without threads is for one thread at a time.
  std::mutex mutex;
  Session session;
  std::optional<BugReporter> reporter;
  TargetAttr target;
  OwningOpRef<ModuleOp> mapped;
  std::array<OwningOpRef<ModuleOp>, 3> throughBackEnd;
  std::optional<Signature> signature;
  bool verifyEach = false;

  void runPasses(OwningOpRef<ModuleOp> &module, StringRef kind,
                 function_ref<void(PassManager &)> build) {
    PassManager pm(session.getContext());
    pm.enableVerifier(false);
    if (verifyEach)
      pm.addInstrumentation(createChangeVerifier());
    build(pm);
    reporter->runPasses(pm, module, kind);
  }

  /// The mapped module after a back end, which need not be the target's own.
  ModuleOp convert(BackEnd backEnd) {
    bool isSource = backEnd == BackEnd::EmitC;
    OwningOpRef<ModuleOp> &converted =
        throughBackEnd[static_cast<size_t>(backEnd)];
    if (converted)
      return *converted;

    TargetKind kind = isSource ? TargetKind::C : TargetKind::LLVM;
    if (target.isGPU())
      kind = isSource ? TargetKind::CUDA : TargetKind::NVVM;
    OwningOpRef<ModuleOp> copy = mapped->clone();
    (*copy)->setAttr(attr::target,
                     TargetAttr::get(session.getContext(), kind,
                                     target.getArch(), target.getFeatures()));
    runPasses(copy, stringifyTargetKind(kind), [&](PassManager &pm) {
      buildBackEndPipeline(pm, backEnd == BackEnd::HostLLVM ? TargetKind::LLVM
                                                            : kind);
    });
    converted = std::move(copy);
    return *converted;
  }

  std::string
  print(BackEnd backEnd,
        function_ref<LogicalResult(ModuleOp, raw_ostream &)> printer) {
    std::scoped_lock lock(mutex);
    std::string text;
    llvm::raw_string_ostream os(text);
    ModuleOp module = convert(backEnd);
    reporter->runPrinter(module, [&] { return printer(module, os); });
    return text;
  }

  std::string print(SourceOptions options) {
    return print(BackEnd::EmitC, [&](ModuleOp module, raw_ostream &os) {
      return printSource(module, os, options);
    });
  }
};

Compilation::Compilation(const std::string &ir, const std::string &target,
                         const std::string &arch, const std::string &cpu,
                         const std::string &disable, bool withRemarks,
                         bool assumeAligned, bool verifyEach)
    : state(std::make_unique<State>()) {
  state->verifyEach = verifyEach;
  LowerOptions options;
  options.target = target;
  options.arch = arch;
  options.cpu = cpu;
  options.disable = disable;
  options.assumeAligned = assumeAligned;
  state->mapped = state->session.parse(ir);
  state->reporter.emplace(state->session, ir, arch, cpu, disable);
  if (withRemarks)
    listenToRemarks(*state->session.getContext(), [](const Remark &remark) {
      emitRemark(remark.loc, remark.message);
    });
  state->runPasses(state->mapped, target, [&](PassManager &pm) {
    pm.addInstrumentation(createSignatureReader(state->signature));
    buildMappingPipeline(pm, options);
  });
  state->target = TargetAttr::lookup(*state->mapped);
}

Compilation::~Compilation() = default;

Signature Compilation::getSignature() {
  if (state->signature)
    return *state->signature;
  throw Error("the module holds no function that launches a kernel");
}

std::vector<std::string> Compilation::getFeatures() {
  SmallVector<StringRef> features;
  llvm::SplitString(state->target.getFeatures(), features, ",");
  return {features.begin(), features.end()};
}

std::string Compilation::getMappedIR() {
  std::scoped_lock lock(state->mutex);
  return printModule(*state->mapped, /*locations=*/false);
}

std::string Compilation::getLoweredIR() {
  std::scoped_lock lock(state->mutex);
  TargetKind kind = state->target.getKind();
  bool isSource = kind == TargetKind::C || kind == TargetKind::CUDA;
  return printModule(state->convert(isSource ? BackEnd::EmitC : BackEnd::LLVM),
                     /*locations=*/false);
}

std::string Compilation::getKernelSource(bool lineDirectives) {
  return state->print({SourcePart::Kernels, lineDirectives});
}

std::string Compilation::getHostSource(bool lineDirectives) {
  return state->print({SourcePart::Host, lineDirectives});
}

std::string Compilation::getWholeSource(bool lineDirectives) {
  return state->print({SourcePart::All, lineDirectives});
}

std::string Compilation::getLLVMIR() {
  return state->print(BackEnd::LLVM, printLLVMIR);
}

std::string Compilation::getPTX(const std::string &libdevicePath) {
  return state->print(BackEnd::LLVM, [&](ModuleOp module, raw_ostream &os) {
    return printPTX(module, os, libdevicePath);
  });
}

std::string Compilation::getObject() {
  bool isCUDA = state->target.getKind() == TargetKind::CUDA;
  return state->print(isCUDA ? BackEnd::HostLLVM : BackEnd::LLVM, writeObject);
}

std::vector<std::string> Compilation::takeWarnings() {
  std::scoped_lock lock(state->mutex);
  return state->session.takeWarnings();
}

std::vector<std::string> Compilation::takeRemarks() {
  std::scoped_lock lock(state->mutex);
  return state->session.takeRemarks();
}
