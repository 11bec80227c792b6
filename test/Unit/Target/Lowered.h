//===- Lowered.h - Mapped IR, lowered to load or print ----------*- C++ -*-===//

#ifndef TILE_TEST_TARGET_LOWERED_H
#define TILE_TEST_TARGET_LOWERED_H

#include "Tile/Target/LLVM.h"

#include <string>

namespace mlir::tile {

class Lowered {
public:
  /// `target` holds the options of `--tile-set-target`. With `needsNumerics`,
  /// `source` is mapped IR only after `--tile-lower-numerics`.
  Lowered(StringRef source, StringRef target, bool needsNumerics = false);

  /// Null on failure. The code can call the CPU runtime and `symbols`.
  std::unique_ptr<JIT>
  load(SmallVector<std::pair<StringRef, void *>> symbols = {});

  /// Loads the module, once, and finds one of its functions.
  template <typename Function>
  Function *get(StringRef name) {
    return reinterpret_cast<Function *>(lookup(name));
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  std::string diagnostics;

private:
  void *lookup(StringRef name);

  std::unique_ptr<JIT> jit;
};

/// `source` with each `$name` replaced.
std::string fill(StringRef source,
                 ArrayRef<std::pair<StringRef, std::string>> values);

} // namespace mlir::tile

#endif // TILE_TEST_TARGET_LOWERED_H
