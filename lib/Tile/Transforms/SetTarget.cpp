//===- SetTarget.cpp - Record the target on the module --------------------===//
//
// Before:
//   module {
//   }
// After:
//   module attributes {tile.target = #tile.target<kind = cuda, ...>} {
//   }
//
// Needs no earlier pass.
//
//===----------------------------------------------------------------------===//

#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/IR/Dialect.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SETTARGET
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Features come in levels, each used whole or not at all, so that there are
/// few combinations to test. A level needs the one before it.
constexpr StringLiteral avx2Level = "avx2,f16c,fma";
constexpr StringLiteral avx512Level = "avx512bw,avx512dq,avx512f,avx512vl";
constexpr StringLiteral avx512Extras[] = {"avx512bf16", "avx512vnni"};

static std::string chooseFeatures(const llvm::StringMap<bool> &available) {
  auto hasAll = [&](StringRef level) {
    return llvm::all_of(llvm::split(level, ','),
                        [&](StringRef name) { return available.lookup(name); });
  };
  if (!hasAll(avx2Level))
    return "";
  SmallVector<StringRef> levels{avx2Level};
  if (hasAll(avx512Level)) {
    levels.push_back(avx512Level);
    llvm::append_range(levels, llvm::make_filter_range(avx512Extras, hasAll));
  }
  return llvm::join(levels, ",");
}

static FailureOr<TargetAttr> resolveCPU(Location loc, TargetKind kind,
                                        StringRef cpu) {
  MLIRContext *context = loc.getContext();
  if (cpu.empty() || cpu == "generic")
    return TargetAttr::get(context, kind, "", "");
  if (cpu == "native")
    return TargetAttr::get(context, kind, llvm::sys::getHostCPUName(),
                           chooseFeatures(llvm::sys::getHostCPUFeatures()));
  if (llvm::X86::parseArchX86(cpu, /*Only64Bit=*/true) == llvm::X86::CK_None)
    return emitError(loc) << "unknown cpu '" << cpu
                          << "'; use native, generic or an x86-64 CPU such as "
                             "x86-64-v3, x86-64-v4 or znver4";
  SmallVector<StringRef> names;
  llvm::X86::getFeaturesForCPU(cpu, names);
  llvm::StringMap<bool> available;
  for (StringRef name : names) {
    available[name] = true;
    // The list for x86-64-v4 leaves avx512f to be implied.
    llvm::X86::updateImpliedFeatures(name, /*Enabled=*/true, available);
  }
  return TargetAttr::get(context, kind, cpu, chooseFeatures(available));
}

static FailureOr<TargetAttr> resolveGPU(Location loc, TargetKind kind,
                                        StringRef arch, StringRef disable) {
  SmallVector<std::string> known;
  for (const Architecture &each : architectures) {
    known.push_back("sm_" + std::to_string(each.capability));
    if (each.has(Architecture::SpecificTarget))
      known.push_back(known.back() + "a");
  }
  if (arch.empty())
    arch = known[0];
  if (!llvm::is_contained(known, arch))
    return emitError(loc) << "unknown arch '" << arch << "'; use one of "
                          << llvm::join(known, ", ");

  SmallVector<StringRef> features(std::begin(feature::all),
                                  std::end(feature::all));
  SmallVector<StringRef> disabled;
  disable.split(disabled, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef name : disabled)
    if (!llvm::is_contained(features, name))
      return emitError(loc) << "cannot disable '" << name << "'; use any of "
                            << llvm::join(features, ", ");
  llvm::erase_if(features, [&](StringRef name) {
    return arch != feature::arch || llvm::is_contained(disabled, name);
  });
  return TargetAttr::get(loc.getContext(), kind, arch,
                         llvm::join(features, ","));
}

namespace {

struct SetTargetPass : tile::impl::SetTargetBase<SetTargetPass> {
  using Base::Base;

  FailureOr<TargetAttr> resolve() {
    Location loc = UnknownLoc::get(&getContext());
    std::optional<TargetKind> kind = symbolizeTargetKind(target);
    if (!kind)
      return emitError(loc)
             << "unknown target '" << target << "'; use c, llvm, cuda or nvvm";
    bool isGPU = TargetAttr::get(&getContext(), *kind, "", "").isGPU();
    if (!(isGPU ? cpu : arch).empty())
      return emitError(loc) << "target '" << target << "' takes "
                            << (isGPU ? "arch, not cpu" : "cpu, not arch");
    if (!isGPU && !disable.empty())
      return emitError(loc)
             << "target '" << target << "' has nothing to disable";
    return isGPU ? resolveGPU(loc, *kind, arch, disable)
                 : resolveCPU(loc, *kind, cpu);
  }

  void runOnOperation() override {
    FailureOr<TargetAttr> resolved = resolve();
    if (failed(resolved))
      return signalPassFailure();
    getOperation()->setAttr(attr::target, *resolved);
  }
};

} // namespace
