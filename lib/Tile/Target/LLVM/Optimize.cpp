//===- Optimize.cpp - The LLVM passes that mapped code needs --------------===//
//
// The mapping has already vectorised and blocked the code, so this is a small
// part of LLVM's -O2: nothing that vectorises, reassociates or contracts.
//
//===----------------------------------------------------------------------===//

#include "Backend.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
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
#include "llvm/Transforms/Utils/LoopUtils.h"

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

/// Unrolls a GPU's short loops over memory, as nvcc does, so that the loads of
/// several trips are in flight together.
static void unrollShortLoops(Function &function,
                             FunctionAnalysisManager &analyses) {
  constexpr unsigned factor = 4;
  constexpr unsigned maxInstructions = 160;
  auto &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  bool isAnyChosen = false;
  for (Loop *loop :
       analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder()) {
    BasicBlock &body = *loop->getHeader();
    if (loop->getNumBlocks() == 1 && body.size() <= maxInstructions &&
        evolution.getSmallConstantTripMultiple(loop) % factor == 0 &&
        any_of(body, IsaPred<LoadInst>) && none_of(body, [](Instruction &op) {
          auto *call = dyn_cast<CallInst>(&op);
          return call && call->isConvergent();
        })) {
      addStringMetadataToLoop(loop, "llvm.loop.unroll.count", factor);
      isAnyChosen = true;
    }
  }
  if (!isAnyChosen)
    return;
  FunctionPassManager passes;
  passes.addPass(LoopUnrollPass(
      LoopUnrollOptions(/*OptLevel=*/2, /*OnlyWhenForced=*/true)));
  addCleanup(passes, /*isGPU=*/true);
  passes.run(function, analyses);
}

/// With AVX-512, LLVM 22 turns a masked store of one narrowed lane into a store
/// of all of the wider value. So constant masks pass through empty assembly,
/// which costs nothing: they reach a mask register through an integer anyway.
static void hideStoreMasks(Function &function) {
  for (Instruction &instruction : instructions(function)) {
    auto *store = dyn_cast<IntrinsicInst>(&instruction);
    if (!store || store->getIntrinsicID() != Intrinsic::masked_store)
      continue;
    Use &mask = store->getArgOperandUse(2);
    auto *constant = dyn_cast<Constant>(mask);
    if (!constant || constant->getSplatValue())
      continue;
    IRBuilder<> b(store);
    unsigned lanes = cast<FixedVectorType>(mask->getType())->getNumElements();
    Type *word = b.getInt64Ty();
    InlineAsm *hide = InlineAsm::get(FunctionType::get(word, word, false), "",
                                     "=r,0", /*hasSideEffects=*/false);
    Value *bits = b.CreateBitCast(constant, b.getIntNTy(lanes));
    Value *hidden = Constant::getNullValue(bits->getType());
    for (unsigned first = 0; first < lanes; first += 64) {
      Value *part = b.CreateCall(
          hide, b.CreateZExtOrTrunc(b.CreateLShr(bits, first), word));
      hidden = b.CreateOr(
          b.CreateShl(b.CreateZExtOrTrunc(part, bits->getType()), first),
          hidden);
    }
    mask.set(b.CreateBitCast(hidden, mask->getType()));
  }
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
  // libdevice writes a select as a branch with empty arms. InstCombine would
  // sink work into them, and a warp's lanes would part there.
  if (isGPU)
    cleanup.addPass(SimplifyCFGPass());
  addCleanup(cleanup, isGPU);
  passes.addPass(createModuleToFunctionPassAdaptor(std::move(cleanup)));
  passes.run(code, moduleAnalyses);

  for (Function *function : to_vector(make_pointer_range(code)))
    if (!isGPU && !function->hasOptNone() && isLong(*function)) {
      splitFunction(*function);
      functionAnalyses.invalidate(*function, PreservedAnalyses::none());
    }
  for (Function &function : code)
    if (!function.isDeclaration() && !function.hasOptNone()) {
      (isGPU && isLong(function) ? buildLongGPUPasses()
                                 : buildLoopPasses(isGPU))
          .run(function, functionAnalyses);
      if (isGPU && !isLong(function))
        unrollShortLoops(function, functionAnalyses);
      if (machine.getTargetTriple().isX86() &&
          machine.getSubtargetImpl(function)->checkFeatures("+avx512f"))
        hideStoreMasks(function);
    }
  // A parameter found to be read-only is loaded through the faster cache.
  if (isGPU)
    createModuleToPostOrderCGSCCPassAdaptor(PostOrderFunctionAttrsPass())
        .run(code, moduleAnalyses);
}
