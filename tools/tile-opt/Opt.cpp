//===- Opt.cpp - tile-opt -------------------------------------------------===//

#include "Tile/IR/Limits.h"
#include "Tile/IR/Names.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Tools/Main.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// The parser forgets `%names`. This pass recovers them from the input's text,
/// so that they reach diagnostics and generated source.
struct NameValues : PassWrapper<NameValues, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(NameValues)

  explicit NameValues(llvm::MemoryBufferRef input) : input(input) {}

  void runOnOperation() override {
    nameValuesFromSource(getOperation(), input.getBufferIdentifier(),
                         input.getBuffer());
  }

  llvm::MemoryBufferRef input;
};

} // namespace

int tile::runOpt(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  auto [inputName, outputName] =
      registerAndParseCLIOptions(argc, argv, "Tile's optimiser\n", registry);
  const MlirOptMainConfig requested = MlirOptMainConfig::createFromCLOptions();
  if (requested.shouldShowDialects() || requested.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputName, outputName, registry));

  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputName, &error);
  if (!input) {
    llvm::errs() << error << '\n';
    return EXIT_FAILURE;
  }
  if (failed(limits::checkText(*input, llvm::errs())))
    return EXIT_FAILURE;
  MlirOptMainConfig config = requested;
  config.setPassPipelineSetupFn([&](PassManager &pm) {
    pm.addPass(std::make_unique<NameValues>(*input));
    return requested.setupPassPipeline(pm);
  });

  // The output is opened last, so that a failure leaves the old one whole.
  std::string text;
  llvm::raw_string_ostream stream(text);
  LogicalResult result = failure();
  limits::runWithStackFor(input->getBuffer(), [&] {
    result = MlirOptMain(stream, llvm::MemoryBuffer::getMemBuffer(*input),
                         registry, config);
  });
  if (failed(result) && outputName != "-")
    return EXIT_FAILURE;
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputName, &error);
  if (!output) {
    llvm::errs() << error << '\n';
    return EXIT_FAILURE;
  }
  output->os() << text;
  output->keep();
  return asMainReturnCode(result);
}
