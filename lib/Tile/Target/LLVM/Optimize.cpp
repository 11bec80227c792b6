//===- Optimize.cpp - The LLVM passes that mapped code needs --------------===//
//
// The mapping has already vectorised and blocked the code, so this is a small
// part of LLVM's -O2: nothing that vectorises, reassociates or contracts.
//
//===----------------------------------------------------------------------===//

#include "Backend.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/IPO/FunctionAttrs.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;

static void addCleanup(FunctionPassManager &passes, bool isGPU) {
  passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  // On a CPU this takes as long as the other passes together, and it narrows
  // f32 vectors to f16 operations that run a lane at a time.
  if (isGPU)
    passes.addPass(InstCombinePass());
  passes.addPass(SimplifyCFGPass());
}

static FunctionPassManager buildLoopPasses(bool isGPU) {
  LoopPassManager hoisting;
  hoisting.addPass(LoopRotatePass());
  hoisting.addPass(LICMPass(LICMOptions()));

  // A GPU keeps an array in registers only if the loops over it are unrolled,
  // so there, as under nvcc, short loops need no hint.
  LoopPassManager counting;
  counting.addPass(IndVarSimplifyPass());
  counting.addPass(LoopFullUnrollPass(/*OptLevel=*/2,
                                      /*OnlyWhenForced=*/!isGPU));

  FunctionPassManager passes;
  passes.addPass(createFunctionToLoopPassAdaptor(std::move(hoisting),
                                                 /*UseMemorySSA=*/true));
  passes.addPass(createFunctionToLoopPassAdaptor(std::move(counting)));
  passes.addPass(SimplifyCFGPass());
  addCleanup(passes, isGPU);
  // Unrolling has left addresses that the remaining loops do not change.
  if (isGPU)
    passes.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                                   /*UseMemorySSA=*/true));
  return passes;
}

/// A long GPU function stays whole, because its tiles must reach registers. So
/// it unrolls first, and only the few loops that are left get the slow passes.
static FunctionPassManager buildLongGPUPasses() {
  FunctionPassManager passes;
  passes.addPass(createFunctionToLoopPassAdaptor(LoopRotatePass()));
  passes.addPass(createFunctionToLoopPassAdaptor(LoopFullUnrollPass()));
  addCleanup(passes, /*isGPU=*/true);
  passes.addPass(buildLoopPasses(/*isGPU=*/true));
  return passes;
}

void mlir::tile::optimize(Module &code, TargetMachine &machine) {
  LoopAnalysisManager loopAnalyses;
  FunctionAnalysisManager functionAnalyses;
  CGSCCAnalysisManager callGraphAnalyses;
  llvm::ModuleAnalysisManager moduleAnalyses;
  PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback([](StringRef, Any unit) {
    const auto *const *function = any_cast<const Function *>(&unit);
    return !function || !(*function)->hasOptNone();
  });
  PassBuilder builder(&machine, {}, std::nullopt, &callbacks);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerCGSCCAnalyses(callGraphAnalyses);
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses,
                               callGraphAnalyses, moduleAnalyses);

  bool isGPU = machine.getTargetTriple().isNVPTX();
  ModulePassManager passes;
  // NVPTX answers libdevice's questions about the architecture here.
  builder.invokePipelineStartEPCallbacks(passes, OptimizationLevel::O2);
  passes.addPass(AlwaysInlinerPass());
  passes.addPass(GlobalDCEPass());
  FunctionPassManager cleanup;
  addCleanup(cleanup, isGPU);
  passes.addPass(createModuleToFunctionPassAdaptor(std::move(cleanup)));
  passes.run(code, moduleAnalyses);

  for (Function *function : to_vector(make_pointer_range(code)))
    if (!isGPU && !function->hasOptNone() && isLong(*function)) {
      splitFunction(*function);
      functionAnalyses.invalidate(*function, PreservedAnalyses::none());
    }
  for (Function &function : code)
    if (!function.isDeclaration() && !function.hasOptNone())
      (isGPU && isLong(function) ? buildLongGPUPasses()
                                 : buildLoopPasses(isGPU))
          .run(function, functionAnalyses);
  // A parameter found to be read-only is loaded through the faster cache.
  if (isGPU)
    createModuleToPostOrderCGSCCPassAdaptor(PostOrderFunctionAttrsPass())
        .run(code, moduleAnalyses);
}
