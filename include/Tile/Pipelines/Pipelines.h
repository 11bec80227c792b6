//===- Pipelines.h - The whole lowering, in order ---------------*- C++ -*-===//

#ifndef TILE_PIPELINES_PIPELINES_H
#define TILE_PIPELINES_PIPELINES_H

#include "Tile/IR/Dialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::tile {

struct LowerOptions : PassPipelineOptions<LowerOptions> {
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("c, llvm, cuda or nvvm"),
                             llvm::cl::init("c")};
  Option<std::string> arch{
      *this, "arch", llvm::cl::desc("The GPU architecture; sm_80 by default")};
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc("native, or an x86-64 CPU; portable by default")};
  Option<std::string> disable{
      *this, "disable", llvm::cl::desc("Features of sm_90a to leave unused")};
  Option<bool> assumeAligned{
      *this, "assume-aligned",
      llvm::cl::desc("Refuse misaligned tensors, not add kernels for them")};
};

/// Checks tile IR, legalises it and maps it to the target's machine. What is
/// left is the closed set of ops that both of the machine's back ends accept.
void buildMappingPipeline(OpPassManager &pm, const LowerOptions &options);

/// The end of each mapping: rewrites arithmetic into the closed set.
void buildNumericsPipeline(OpPassManager &pm);

/// Converts a mapped module for the given target.
void buildBackEndPipeline(OpPassManager &pm, TargetKind kind);

/// `--tile-lower`: the mapping, then the back end, on a module's programs
/// alone.
std::unique_ptr<Pass> createLowerPass(const LowerOptions &options);
void buildLowerPipeline(OpPassManager &pm, const LowerOptions &options);

/// The module to print after `--tile-lower`: `module` itself, or the one inside
/// it that keeps the programs apart from a host compiler's code.
ModuleOp findLowered(ModuleOp module);

/// Adds every dialect that tile IR may hold at any stage, and those that
/// usually surround linalg.
void registerDialects(DialectRegistry &registry);

/// Registers our passes and pipelines, and the upstream passes we use.
void registerPasses();

} // namespace mlir::tile

#endif // TILE_PIPELINES_PIPELINES_H
