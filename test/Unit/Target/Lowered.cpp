//===- Lowered.cpp - Mapped IR, lowered for a test to load or print -------===//

#include "Lowered.h"
#include "Tile/Checks/Passes.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Runtime/Runtime.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::tile;

/// Ends the tests, which cannot go on without their code.
static void require(bool holds, const std::string &diagnostics) {
  if (!holds)
    llvm::reportFatalUsageError(StringRef(diagnostics));
}

Lowered::Lowered(StringRef source, StringRef target, bool needsNumerics) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) { diagnostics += diagnostic.str(); });
  module = parseSourceString<ModuleOp>(source, &context);
  require(bool(module), diagnostics);

  std::unique_ptr<Pass> setTarget = createSetTarget();
  require(succeeded(setTarget->initializeOptions(
              target, [](const Twine &) { return failure(); })),
          "bad target");
  PassManager mapping(&context);
  mapping.addPass(std::move(setTarget));
  if (needsNumerics)
    buildNumericsPipeline(mapping);
  mapping.addPass(createCheckMapped());
  require(succeeded(mapping.run(*module)), diagnostics);
  PassManager backEnd(&context);
  buildBackEndPipeline(backEnd, TargetAttr::lookup(*module).getKind());
  require(succeeded(backEnd.run(*module)), diagnostics);
}

std::unique_ptr<JIT>
Lowered::load(SmallVector<std::pair<StringRef, void *>> symbols) {
  symbols.emplace_back("TileFail", reinterpret_cast<void *>(&TileFail));
  symbols.emplace_back("TileLaunch", reinterpret_cast<void *>(&TileLaunch));
  FailureOr<std::unique_ptr<JIT>> created = JIT::create(*module, symbols);
  return succeeded(created) ? std::move(*created) : nullptr;
}

void *Lowered::lookup(StringRef name) {
  if (!jit)
    jit = load();
  require(jit && jit->lookup(name), diagnostics);
  return jit->lookup(name);
}

std::string tile::fill(StringRef source,
                       ArrayRef<std::pair<StringRef, std::string>> values) {
  std::string text = source.str();
  for (const auto &[name, value] : values)
    for (size_t at = text.find(name); at != std::string::npos;
         at = text.find(name, at + value.size()))
      text.replace(at, name.size(), value);
  return text;
}
