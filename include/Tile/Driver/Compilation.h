//===- Compilation.h - One program on its way to one target -----*- C++ -*-===//

#ifndef TILE_DRIVER_COMPILATION_H
#define TILE_DRIVER_COMPILATION_H

#include "Tile/Driver/Driver.h"
#include "Tile/Driver/Signature.h"

#include <memory>

namespace mlir::tile::driver {

/// The mapping runs once, on construction. Each exit runs on a copy of its
/// result, when something first needs it. Failures are thrown as `Error`.
class TILE_EXPORT Compilation {
public:
  /// `target`, `arch`, `cpu`, `disable` and `assumeAligned` are the options of
  /// `--tile-lower`. Remarks are made only on request. With `verifyEach`, the
  /// IR is verified after each pass that changes it, which takes a third as
  /// long as the passes.
  Compilation(const std::string &ir, const std::string &target,
              const std::string &arch, const std::string &cpu,
              const std::string &disable = "", bool withRemarks = false,
              bool assumeAligned = false, bool verifyEach = false);
  ~Compilation();

  /// The signature of the module's first program.
  Signature getSignature();
  /// What the code may use: a CPU's features under LLVM's names, or a GPU's.
  std::vector<std::string> getFeatures();

  /// What the mapping left.
  std::string getMappedIR();
  /// What `--tile-lower` would print.
  std::string getLoweredIR();
  /// C or CUDA, even for a target that is compiled through LLVM.
  std::string getKernelSource(bool lineDirectives);
  /// C, for every target.
  std::string getHostSource(bool lineDirectives);
  /// Kernels and host code in one file.
  std::string getWholeSource(bool lineDirectives);
  /// The optimised LLVM IR of a CPU target's kernels.
  std::string getLLVMIR();
  /// The PTX that LLVM makes for a GPU target.
  std::string getPTX(const std::string &libdevicePath);
  /// An object file of the host and CPU code, which `LoadedObject` takes.
  std::string getObject();

  /// What has been reported since the last call.
  std::vector<std::string> takeWarnings();
  std::vector<std::string> takeRemarks();

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace mlir::tile::driver

#endif // TILE_DRIVER_COMPILATION_H
