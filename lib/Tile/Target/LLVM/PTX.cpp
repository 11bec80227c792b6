//===- PTX.cpp - Print device code through the NVPTX backend --------------===//

#include "Backend.h"
#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/IR/Ops.h"
#include "Tile/IR/Walk.h"
#include "Tile/Target/LLVM.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::tile;

static bool multipliesFloat8(Operation *op) {
  auto assembly = dyn_cast<LLVM::InlineAsmOp>(op);
  StringRef text = assembly ? assembly.getAsmString() : "";
  return text.contains("mma.") &&
         (text.contains(".e4m3") || text.contains(".e5m2"));
}

/// The oldest PTX version that has `target` and the instructions of `kernels`,
/// because a driver loads no PTX that is newer than itself.
static std::string getPTXVersion(TargetAttr target, gpu::GPUModuleOp kernels) {
  constexpr unsigned firstWithFloat8MMA = 84;
  constexpr unsigned firstWithEveryWGMMA = 84;
  unsigned version = getArchitecture(target).ptxVersion;
  if (target.getArch() == feature::arch)
    version = firstWithEveryWGMMA;
  if (version < firstWithFloat8MMA && contains(kernels, multipliesFloat8))
    version = firstWithFloat8MMA;
  return "+ptx" + std::to_string(version);
}

/// Gives each op a debug scope, without which LLVM prints no `.loc`. Helpers
/// get none, so their code takes the line of its caller.
static void addLineInfo(gpu::GPUModuleOp module) {
  Builder builder(module.getContext());
  auto getFile = [&](FileLineColLoc position) {
    // PTX has no escape for a quote.
    std::string name = position.getFilename().str();
    llvm::replace(name, '"', '\'');
    return builder.getAttr<LLVM::DIFileAttr>(name, "");
  };
  auto createId = [&] { return DistinctAttr::create(builder.getUnitAttr()); };

  LLVM::DICompileUnitAttr unit;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>()) {
    FileLineColLoc start;
    function.walk<WalkOrder::PreOrder>([&](Operation *op) {
      start = op->getLoc()->findInstanceOf<FileLineColLoc>();
      return start ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (!start || function.isExternal() || function.getAlwaysInline())
      continue;
    LLVM::DIFileAttr file = getFile(start);
    if (!unit)
      unit = LLVM::DICompileUnitAttr::get(
          createId(), llvm::dwarf::DW_LANG_C, file,
          builder.getStringAttr("Tile"), /*isOptimized=*/true,
          LLVM::DIEmissionKind::DebugDirectivesOnly);
    auto subprogram = LLVM::DISubprogramAttr::get(
        builder.getContext(), createId(), unit, file, function.getNameAttr(),
        /*linkageName=*/{}, file, start.getLine(), start.getLine(),
        LLVM::DISubprogramFlags::Definition,
        LLVM::DISubroutineTypeAttr::get(builder.getContext(), {}),
        /*retainedNodes=*/{}, /*annotations=*/{});

    function.getBody().walk([&](Operation *op) {
      auto position = op->getLoc()->findInstanceOf<FileLineColLoc>();
      if (!position)
        position = start;
      op->setLoc(builder.getFusedLoc(
          {position},
          LLVM::DILexicalBlockFileAttr::get(subprogram, getFile(position), 0)));
    });
    function->setLoc(builder.getFusedLoc({start}, subprogram));
  }
}

static std::optional<std::string> findLibdevice() {
  namespace sys = llvm::sys;
  SmallVector<std::string> toolkits;
  for (StringRef variable : {"CUDA_HOME", "CUDA_PATH"})
    if (std::optional<std::string> value = sys::Process::GetEnv(variable))
      toolkits.push_back(*value);
  SmallString<128> path;
  if (llvm::ErrorOr<std::string> nvcc = sys::findProgramByName("nvcc"))
    if (!sys::fs::real_path(*nvcc, path))
      toolkits.emplace_back(
          sys::path::parent_path(sys::path::parent_path(path)));
  toolkits.emplace_back("/usr/local/cuda");

  for (const std::string &toolkit : toolkits) {
    path = toolkit;
    sys::path::append(path, "nvvm", "libdevice", "libdevice.10.bc");
    if (sys::fs::exists(path))
      return std::string(path);
  }
  return std::nullopt;
}

static LogicalResult linkLibdevice(Location loc, llvm::Module &code,
                                   StringRef givenPath) {
  auto needed = llvm::find_if(code, [](llvm::Function &function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  });
  if (needed == code.end())
    return success();
  std::optional<std::string> path =
      givenPath.empty() ? findLibdevice() : givenPath.str();
  if (!path)
    return emitError(loc) << "this kernel calls " << needed->getName()
                          << " from CUDA's libdevice, which was not found; "
                             "install the CUDA toolkit and set CUDA_HOME";
  auto fail = [&](const std::string &reason) -> LogicalResult {
    return emitError(loc) << "cannot read libdevice at '" << *path
                          << "': " << reason;
  };
  auto buffer = llvm::MemoryBuffer::getFile(*path);
  if (!buffer)
    return fail(buffer.getError().message());
  auto library =
      llvm::getOwningLazyBitcodeModule(std::move(*buffer), code.getContext());
  if (!library)
    return fail(llvm::toString(library.takeError()));

  (*library)->setTargetTriple(code.getTargetTriple());
  (*library)->setDataLayout(code.getDataLayout());
  auto internalize = [](llvm::Module &code, const llvm::StringSet<> &linked) {
    for (StringRef name : linked.keys())
      if (llvm::GlobalValue *value = code.getNamedValue(name))
        value->setLinkage(llvm::GlobalValue::InternalLinkage);
  };
  return failure(llvm::Linker::linkModules(
      code, std::move(*library), llvm::Linker::LinkOnlyNeeded, internalize));
}

/// Inline PTX may need a whole warp, so no pass may copy it into a branch.
static void markConvergent(llvm::Module &code) {
  for (llvm::Function &function : code)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *call = dyn_cast<llvm::CallInst>(&instruction);
          call && call->isInlineAsm() &&
          cast<llvm::InlineAsm>(call->getCalledOperand())->hasSideEffects())
        call->setConvergent();
}

LogicalResult tile::printPTX(ModuleOp module, raw_ostream &os,
                             StringRef libdevicePath) {
  Location loc = module.getLoc();
  TargetAttr target = TargetAttr::lookup(module);
  if (!target.isGPU())
    return emitError(loc)
           << "PTX is printed for the target nvvm, but this module is for "
           << stringifyTargetKind(target.getKind());
  auto modules = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
  if (modules.size() > 1)
    return modules[1].emitOpError("must be the only one in its module");
  if (contains(module, llvm::IsaPred<KernelOp>))
    return emitError(loc, "this module is not lowered; run --tile-lower first");
  // A program may launch nothing.
  module.getContext()->loadDialect<gpu::GPUDialect, LLVM::LLVMDialect>();
  OpBuilder builder(module.getContext());
  OwningOpRef<gpu::GPUModuleOp> kernels =
      modules.empty() ? gpu::GPUModuleOp::create(builder, loc, "kernels")
                      : modules[0].clone();
  addLineInfo(*kernels);

  std::unique_ptr<llvm::TargetMachine> machine = createMachine(
      loc, llvm::Triple("nvptx64-nvidia-cuda"), target.getArch(),
      getPTXVersion(target, *kernels), llvm::CodeGenOptLevel::Default);
  if (!machine)
    return failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code = translate(*kernels, context, *machine);
  if (!code)
    return failure();
  markConvergent(*code);
  if (failed(linkLibdevice(loc, *code, libdevicePath)))
    return failure();
  optimize(*code, *machine);
  SmallString<0> text;
  if (failed(generateCode(loc, *code, *machine,
                          llvm::CodeGenFileType::AssemblyFile, text)))
    return failure();
  os << text;
  return success();
}
