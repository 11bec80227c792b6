//===- Backend.h - From the llvm dialect to optimised LLVM IR ---*- C++ -*-===//

#ifndef TILE_TARGET_LLVM_BACKEND_H
#define TILE_TARGET_LLVM_BACKEND_H

#include "Tile/IR/Dialect.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::tile {

void initializeBackends();

/// A code generator that never contracts float ops, or null after a diagnostic.
std::unique_ptr<llvm::TargetMachine>
createMachine(Location loc, const llvm::Triple &triple, StringRef cpu,
              StringRef features, llvm::CodeGenOptLevel level);

/// The LLVM IR of a module for `machine`, or null after a diagnostic.
std::unique_ptr<llvm::Module> translate(Operation *module,
                                        llvm::LLVMContext &context,
                                        const llvm::TargetMachine &machine);

/// Whether LLVM's passes that take quadratic time would swamp the others. The
/// usual kernels are far shorter.
inline bool isLong(const llvm::Function &function) {
  return function.getInstructionCount() > 6000;
}

/// Moves parts of a CPU's function to new ones.
void splitFunction(llvm::Function &function);

/// Inlines helpers and cleans up. It skips `optnone` functions.
void optimize(llvm::Module &code, llvm::TargetMachine &machine);

/// Appends an object file or assembly to `output`.
LogicalResult generateCode(Location loc, llvm::Module &code,
                           llvm::TargetMachine &machine,
                           llvm::CodeGenFileType type,
                           SmallVectorImpl<char> &output);

} // namespace mlir::tile

#endif // TILE_TARGET_LLVM_BACKEND_H
