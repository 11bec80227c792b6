//===- BugReporter.h - Tell our failures from the author's ------*- C++ -*-===//

#ifndef TILE_DRIVER_BUGREPORTER_H
#define TILE_DRIVER_BUGREPORTER_H

#include "Session.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tile::driver {

/// Runs the compiler's steps, and throws an `Error` when one fails. A refusal
/// passes unchanged. The error for a fault of ours, a crash included, says so
/// and names a file that replays it.
class BugReporter {
public:
  /// `ir` is the input, and the rest are options of `--tile-lower`.
  BugReporter(Session &session, std::string ir, std::string arch,
              std::string cpu, std::string disable)
      : session(session), ir(std::move(ir)), arch(std::move(arch)),
        cpu(std::move(cpu)), disable(std::move(disable)) {}

  /// Runs a part of the lowering for `target`. A crash leaks `module`, which
  /// may be in no state to be destroyed.
  void runPasses(PassManager &pm, OwningOpRef<ModuleOp> &module,
                 StringRef target);

  /// Runs what turns a lowered module into source or machine code.
  void runPrinter(ModuleOp module, function_ref<LogicalResult()> printer);

private:
  /// Returns the text of the errors, if `step` fails.
  std::optional<std::string> attempt(function_ref<LogicalResult()> step);
  [[noreturn]] void report(StringRef symptom, const Twine &stage,
                           StringRef target, StringRef translation = {});

  Session &session;
  std::string ir, arch, cpu, disable;
  /// Whether the program has passed the checks.
  bool isChecked = false;
  /// After a crash the context is not used again.
  bool hasCrashed = false;
  std::string lastReport;
};

} // namespace mlir::tile::driver

#endif // TILE_DRIVER_BUGREPORTER_H
