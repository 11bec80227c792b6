//===- BugReporter.cpp - Tell our failures from the author's --------------===//
//
// A failure is ours if it is a crash, has no message, leaves invalid IR, or
// comes after the checks and speaks of ops: a refusal uses the author's terms.
//
//===----------------------------------------------------------------------===//

#include "BugReporter.h"
#include "Tile/Driver/Driver.h"
#include "Tile/IR/Dialect.h"
#include "Tile/IR/Limits.h"
#include "Tile/Pipelines/Reproducer.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"

#include <cstring>
#include <mutex>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::driver;

constexpr StringLiteral lastCheck = "tile-check-races";
constexpr StringLiteral contractCheck = "tile-check-mapped";

namespace {

/// The process keeps its own signal handlers except while something compiles.
class CrashHandlers {
public:
  CrashHandlers() {
    std::scoped_lock lock(mutex);
    ++users;
    llvm::CrashRecoveryContext::Enable();
  }
  CrashHandlers(const CrashHandlers &) = delete;
  ~CrashHandlers() {
    std::scoped_lock lock(mutex);
    if (--users == 0)
      llvm::CrashRecoveryContext::Disable();
  }

private:
  static inline std::mutex mutex;
  static inline unsigned users = 0;
};

struct Progress : PassInstrumentation {
  explicit Progress(bool &isChecked) : isChecked(isChecked) {}

  void runBeforePass(Pass *next, Operation *) override {
    isChecked |= pass == lastCheck;
    pass = next->getArgument();
  }

  bool &isChecked;
  StringRef pass;
};

} // namespace

static bool speaksOfOps(StringRef errors) {
  StringRef first = errors.split('\n').first;
  return first.contains("' op ") || first.contains("failed to legalize") ||
         first.contains("LLVM failed");
}

static bool isSilent(StringRef errors) {
  return errors.ends_with("without saying why");
}

/// A pass that refuses a program may leave it invalid, but then the errors are
/// the pass's own.
static bool isFromVerifier(StringRef errors, ModuleOp module) {
  bool isRepeated = false;
  ScopedDiagnosticHandler compare(module.getContext(), [&](Diagnostic &error) {
    isRepeated |= errors.contains(error.str());
  });
  return failed(mlir::verify(module)) && isRepeated;
}

/// What follows `--tile-to-` for a target.
static StringRef getTranslation(TargetKind kind) {
  if (kind == TargetKind::NVVM)
    return "ptx";
  return kind == TargetKind::LLVM ? "llvmir" : stringifyTargetKind(kind);
}

std::optional<std::string>
BugReporter::attempt(function_ref<LogicalResult()> step) {
  if (hasCrashed)
    throw Error(lastReport);
  CrashHandlers handlers;
  LogicalResult result = failure();
  int signal = 0;
  limits::runWithStackFor(ir, [&] {
    llvm::CrashRecoveryContext recovery;
    hasCrashed = !recovery.RunSafely([&] { result = step(); });
    // The code is a shell's: 128 more than the signal.
    signal = hasCrashed ? recovery.RetCode - 128 : 0;
  });
  if (hasCrashed)
    return std::string("the compiler crashed: ") + strsignal(signal);
  try {
    session.check(result);
    return std::nullopt;
  } catch (const Error &error) {
    return error.what();
  }
}

void BugReporter::runPasses(PassManager &pm, OwningOpRef<ModuleOp> &module,
                            StringRef target) {
  auto owned = std::make_unique<Progress>(isChecked);
  Progress &progress = *owned;
  pm.addInstrumentation(std::move(owned));
  std::optional<std::string> errors = attempt([&] { return pm.run(*module); });
  if (!errors)
    return;
  if (hasCrashed)
    module.release();
  if (hasCrashed || isSilent(*errors) || progress.pass == contractCheck ||
      (isChecked && speaksOfOps(*errors)) || isFromVerifier(*errors, *module))
    report(*errors, "in --" + progress.pass, target);
  throw Error(*errors);
}

void BugReporter::runPrinter(ModuleOp module,
                             function_ref<LogicalResult()> printer) {
  TargetKind kind = TargetAttr::lookup(module).getKind();
  std::optional<std::string> errors = attempt(printer);
  if (!errors)
    return;
  if (hasCrashed || isSilent(*errors) || speaksOfOps(*errors))
    report(*errors, "while writing code", stringifyTargetKind(kind),
           getTranslation(kind));
  throw Error(*errors);
}

void BugReporter::report(StringRef symptom, const Twine &stage,
                         StringRef target, StringRef translation) {
  lastReport = (symptom + "\nThis is a bug in Tile, " + stage +
                ", and no fault of the kernel. ")
                   .str();
  std::string pipeline = "builtin.module(tile-lower{target=" + target.str() +
                         (arch.empty() ? "" : " arch=" + arch) +
                         (cpu.empty() ? "" : " cpu=" + cpu) +
                         (disable.empty() ? "" : " disable=" + disable) + "})";
  int file = -1;
  SmallString<128> path;
  std::error_code failure =
      llvm::sys::fs::createTemporaryFile("tile-bug", "mlir", file, path);
  if (!failure) {
    llvm::raw_fd_ostream os(file, /*shouldClose=*/true);
    writeReproducer(os, ir, pipeline);
    os.close();
    failure = os.error();
    os.clear_error();
    if (failure)
      std::ignore = llvm::sys::fs::remove(path);
  }

  llvm::raw_string_ostream os(lastReport);
  if (failure) {
    os << "No reproducer could be saved: " << failure.message();
  } else {
    os << "Please report it, with the file that this command replays:\n"
       << "    tile-opt --run-reproducer " << path;
    if (!translation.empty())
      os << " | tile-translate --tile-to-" << translation;
    else
      os << "\nTo shrink the file first:\n    tile-reduce " << path;
  }
  throw Error(lastReport);
}
