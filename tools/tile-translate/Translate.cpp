//===- Translate.cpp - tile-translate -------------------------------------===//

#include "Tile/IR/Limits.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Target/LLVM.h"
#include "Tile/Target/Source.h"
#include "Tile/Tools/Main.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;
namespace cl = llvm::cl;

namespace {

struct Options {
  cl::OptionCategory category{"tile-translate options"};
  cl::opt<std::string> input{cl::Positional, cl::desc("<input file>"),
                             cl::init("-"), cl::cat(category)};
  cl::opt<std::string> output{"o", cl::desc("The output file"),
                              cl::value_desc("file"), cl::init("-"),
                              cl::cat(category)};
  /// Each translation reads the IR of one target.
  cl::opt<TargetKind> target{
      cl::desc("What to print"), cl::Required, cl::cat(category),
      cl::values(
          clEnumValN(TargetKind::C, "tile-to-c", "C, from target c"),
          clEnumValN(TargetKind::CUDA, "tile-to-cuda",
                     "CUDA, from target cuda"),
          clEnumValN(TargetKind::NVVM, "tile-to-ptx", "PTX, from target nvvm"),
          clEnumValN(TargetKind::LLVM, "tile-to-llvmir",
                     "LLVM IR, from target llvm"))};
  cl::opt<SourcePart> part{
      "part", cl::desc("The part of C or CUDA source to print"),
      cl::init(SourcePart::Kernels), cl::cat(category),
      cl::values(
          clEnumValN(SourcePart::Kernels, "kernels", "The kernels (default)"),
          clEnumValN(SourcePart::Host, "host", "The host entries, in C"),
          clEnumValN(SourcePart::All, "all", "Both, for target c"))};
  cl::opt<bool> lineDirectives{
      "line-directives",
      cl::desc("Map statements to the IR's locations with #line"),
      cl::cat(category)};
  cl::opt<std::string> libdevice{"libdevice",
                                 cl::desc("The libdevice to link into PTX"),
                                 cl::value_desc("file"), cl::cat(category)};
};

} // namespace

static LogicalResult translate(ModuleOp module, const Options &options,
                               raw_ostream &os) {
  StringRef wanted = stringifyTargetKind(options.target);
  auto target = module->getAttrOfType<TargetAttr>(attr::target);
  if (!target || target.getKind() != options.target)
    return emitError(module.getLoc())
           << "this module is "
           << (target ? "lowered for target " : "not lowered")
           << (target ? stringifyTargetKind(target.getKind()) : "")
           << "; this translation reads what tile-opt --tile-lower=\"target="
           << wanted << "\" writes";

  if (options.target == TargetKind::LLVM)
    return printLLVMIR(module, os);
  if (options.target == TargetKind::NVVM)
    return printPTX(module, os, options.libdevice);
  return printSource(module, os, {options.part, options.lineDirectives});
}

int tile::runTranslate(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(argc, argv, "Prints what --tile-lower wrote\n");

  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input =
      openInputFile(options.input, &error);
  if (!input) {
    llvm::errs() << error << '\n';
    return EXIT_FAILURE;
  }
  if (failed(limits::checkText(*input, llvm::errs())))
    return EXIT_FAILURE;
  StringRef ir = input->getBuffer();
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  // A host compiler's ops may stand beside the lowered programs.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(input), SMLoc());
  SourceMgrDiagnosticHandler handler(sources, &context);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);

  // The output is written last, so that a failure leaves the old one whole.
  std::string text;
  llvm::raw_string_ostream stream(text);
  LogicalResult result = failure();
  if (module)
    limits::runWithStackFor(
        ir, [&] { result = translate(findLowered(*module), options, stream); });
  if (failed(result))
    return EXIT_FAILURE;
  if (llvm::Error failure =
          llvm::writeToOutput(options.output, [&](raw_ostream &os) {
            os << text;
            return llvm::Error::success();
          })) {
    llvm::errs() << toString(std::move(failure)) << '\n';
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
