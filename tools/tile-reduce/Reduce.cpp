//===- Reduce.cpp - tile-reduce -------------------------------------------===//
//
// With mlir-reduce's passes on the command line, this is mlir-reduce with our
// dialects. Without them it needs no test script: it takes a reproducer, and
// removes ops for as long as its pipeline fails in the same way.
//
//===----------------------------------------------------------------------===//

#include "Tile/IR/Names.h"
#include "Tile/Pipelines/Pipelines.h"
#include "Tile/Pipelines/Reproducer.h"
#include "Tile/Tools/Main.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-reduce/MlirReduceMain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;

/// A pipeline that takes longer counts as hanging.
constexpr unsigned timeoutSeconds = 60;

namespace {

struct PassLog : PassInstrumentation {
  explicit PassLog(raw_ostream &os) : os(os) {}

  void runBeforePass(Pass *pass, Operation *) override {
    os << '\n' << "--" << pass->getArgument();
  }

  raw_ostream &os;
};

} // namespace

[[noreturn]] static void runInChild(ModuleOp module, StringRef pipeline,
                                    int pipe) {
  alarm(timeoutSeconds);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  llvm::raw_fd_ostream log(pipe, /*shouldClose=*/false, /*unbuffered=*/true);
  module.getContext()->getDiagEngine().registerHandler([&](Diagnostic &error) {
    if (error.getSeverity() != DiagnosticSeverity::Error)
      return;
    log << ": " << StringRef(error.str()).split('\n').first;
    _exit(EXIT_FAILURE);
  });
  PassManager pm(module.getContext());
  static_cast<OpPassManager &>(pm) = *parsePassPipeline(pipeline);
  pm.addInstrumentation(std::make_unique<PassLog>(log));
  _exit(failed(pm.run(module)) ? EXIT_FAILURE : EXIT_SUCCESS);
}

/// The pass that fails, with its first error or its signal. Empty if none does.
static std::string findFailure(ModuleOp module, StringRef pipeline) {
  std::array<int, 2> ends{};
  pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0)
    llvm::reportFatalUsageError("cannot start a process");
  if (child == 0)
    runInChild(module, pipeline, ends[1]);
  close(ends[1]);
  SmallString<0> log;
  llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(ends[0], log));
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0)
    return "";
  std::string failure = log.str().rsplit('\n').second.str();
  if (WIFSIGNALED(status))
    failure += std::string(": ") + strsignal(WTERMSIG(status));
  return failure;
}

/// Sizes and positions change as the IR shrinks.
static std::string withoutDigits(std::string text) {
  llvm::erase_if(text, llvm::isDigit);
  return text;
}

/// Outer ops before inner ones, and users before what they use.
static SmallVector<Operation *> listOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (op != module)
      ops.push_back(op);
  });
  return ops;
}

/// Erases `op`, with zeros for the results that are used.
static bool erase(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() && !op->use_empty())
    return false;
  OpBuilder b(op);
  for (Value result : op->getResults()) {
    if (result.use_empty())
      continue;
    if (!result.getType().isSignlessIntOrIndexOrFloat())
      return false;
    result.replaceAllUsesWith(arith::ConstantOp::create(
        b, op->getLoc(), b.getZeroAttr(result.getType())));
  }
  op->erase();
  return true;
}

/// Replaces a loop or branch with its first body, where its counters are zero.
static bool unwrap(Operation *op) {
  if (op->getNumRegions() == 0 || !op->use_empty() ||
      !op->getRegion(0).hasOneBlock() ||
      op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    return false;
  Block &body = op->getRegion(0).front();
  OpBuilder b(op);
  for (Value counter : body.getArguments()) {
    if (!counter.getType().isSignlessIntOrIndexOrFloat())
      return false;
    counter.replaceAllUsesWith(arith::ConstantOp::create(
        b, op->getLoc(), b.getZeroAttr(counter.getType())));
  }
  for (Operation &inner : llvm::make_early_inc_range(body))
    if (!inner.hasTrait<OpTrait::IsTerminator>())
      inner.moveBefore(op);
  op->erase();
  return true;
}

static bool dropUnusedArguments(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function || function.isExternal())
    return false;
  BitVector unused;
  for (Value argument : function.getArguments())
    unused.push_back(argument.use_empty());
  return unused.any() && succeeded(function.eraseArguments(unused));
}

static void shrink(OwningOpRef<ModuleOp> &module,
                   function_ref<bool(ModuleOp)> stillFails) {
  ScopedDiagnosticHandler silence(module->getContext(), [](Diagnostic &) {});
  for (bool hasShrunk = true; std::exchange(hasShrunk, false);)
    for (auto *edit : {erase, unwrap, dropUnusedArguments})
      for (size_t next = 0; next < listOps(*module).size();) {
        OwningOpRef<ModuleOp> candidate = module->clone();
        if (edit(listOps(*candidate)[next]) && succeeded(verify(*candidate)) &&
            stillFails(*candidate)) {
          module = std::move(candidate);
          hasShrunk = true;
        } else {
          ++next;
        }
      }
}

static int fail(const Twine &message) {
  llvm::errs() << "tile-reduce: " << message << '\n';
  return EXIT_FAILURE;
}

static OwningOpRef<ModuleOp> parse(MLIRContext &context,
                                   llvm::MemoryBufferRef input,
                                   std::string &pipeline) {
  ParserConfig config(&context);
  config.attachResourceParser(
      "mlir_reproducer", [&](AsmParsedResourceEntry &entry) -> LogicalResult {
        if (entry.getKey() != "pipeline" || !pipeline.empty())
          return success();
        FailureOr<std::string> text = entry.parseAsString();
        pipeline = text.value_or("");
        return text;
      });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(input), SMLoc());
  SourceMgrDiagnosticHandler handler(sources, &context);
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, config);
  if (module)
    nameValuesFromSource(*module, input.getBufferIdentifier(),
                         input.getBuffer());
  return module;
}

static int reduceReproducer(int argc, char **argv, MLIRContext &context) {
  namespace cl = llvm::cl;
  cl::OptionCategory category("Options");
  cl::opt<std::string> inputName(cl::Positional, cl::desc("<reproducer>"),
                                 cl::Required, cl::cat(category));
  cl::opt<std::string> outputName("o", cl::desc("Where to write the result"),
                                  cl::init("-"), cl::cat(category));
  cl::opt<std::string> givenPipeline(
      "pass-pipeline", cl::desc("The passes that fail, if the file names none"),
      cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(
      argc, argv,
      "Shrinks IR on which passes fail. With --reduction-tree or "
      "--opt-reduction-pass, it is mlir-reduce.\n");

  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputName, &error);
  if (!input)
    return fail(error);
  std::string pipeline = givenPipeline;
  OwningOpRef<ModuleOp> module = parse(context, *input, pipeline);
  if (!module)
    return EXIT_FAILURE;
  if (pipeline.empty())
    return fail(inputName + " names no passes; give them with --pass-pipeline");
  if (failed(parsePassPipeline(pipeline)))
    return EXIT_FAILURE;
  // Otherwise each child would load them again.
  context.loadAllAvailableDialects();
  std::string failure = findFailure(*module, pipeline);
  if (failure.empty())
    return fail("the passes succeed on " + inputName);

  size_t before = listOps(*module).size();
  shrink(module, [&](ModuleOp candidate) {
    return withoutDigits(findFailure(candidate, pipeline)) ==
           withoutDigits(failure);
  });
  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputName, &error);
  if (!output)
    return fail(error);
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, OpPrintingFlags().printNameLocAsPrefix());
  writeReproducer(output->os(), text, pipeline);
  output->keep();
  llvm::errs() << "tile-reduce: " << listOps(*module).size() << " of " << before
               << " ops are left, and fail in " << failure << '\n';
  return EXIT_SUCCESS;
}

int tile::runReduce(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  // A child of `fork` would have no threads.
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  bool hasScript = llvm::any_of(ArrayRef(argv, argc), [](StringRef argument) {
    StringRef flag = argument.ltrim('-').split('=').first;
    return flag == "reduction-tree" || flag == "opt-reduction-pass";
  });
  if (!hasScript)
    return reduceReproducer(argc, argv, context);
  return failed(mlirReduceMain(argc, argv, context)) ? EXIT_FAILURE
                                                     : EXIT_SUCCESS;
}
