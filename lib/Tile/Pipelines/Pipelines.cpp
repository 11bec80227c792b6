//===- Pipelines.cpp - The whole lowering, in order -----------------------===//

#include "Tile/Pipelines/Pipelines.h"
#include "Tile/CPU/Passes.h"
#include "Tile/Checks/Passes.h"
#include "Tile/Conversion/Passes.h"
#include "Tile/GPU/Passes.h"
#include "Tile/Host/Passes.h"
#include "Tile/Numerics/Passes.h"
#include "Tile/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::tile;

void tile::buildNumericsPipeline(OpPassManager &pm) {
  // First, since the other passes spell out the arithmetic in its loops.
  pm.addPass(createExpandAtomics());
  // Before widening, so that no op on a narrow float is fused.
  pm.addPass(createFormFMA());
  pm.addPass(createExpandIEEE());
  pm.addPass(createWidenFloats());
  // Equal conversions can be merged only until they are calls.
  pm.addPass(createCSEPass());
  pm.addPass(createExpandConversions());
  pm.addPass(createEraseFloat8());
  pm.addPass(createExpandMath());
  pm.addPass(createExpandIntegers());
  pm.addPass(createExpandShuffles());
}

static void addCleanup(OpPassManager &pm) {
  pm.addPass(createCanonicalizerPass(
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)));
  pm.addPass(createCSEPass());
}

/// The same for every target. Past these passes, a failure is our bug.
static void addChecks(OpPassManager &pm) {
  pm.addPass(createInlineCalls());
  pm.addPass(createCheckOps());
  pm.addPass(createCheckWaits());
  pm.addPass(createCheckMBarriers());
  pm.addPass(createLowerReducers());
  pm.addPass(createApplyThreadMaps());
  pm.addPass(createSplitKernels());
  pm.addPass(createResolveSignature());
  addCleanup(pm);
  pm.addPass(createGuardSizes());
  pm.addPass(createWidenCounters());
  pm.addPass(createJoinBarriers());
  pm.addPass(createSinkVariables());
  // Only while `tile.leave` is there can an exit be told from a branch.
  pm.addPass(createCheckBarriers());
  pm.addPass(createLowerEarlyExits());
  pm.addPass(createPrivatizeFragments());
  pm.addPass(createLowerBlockAtomics());
  pm.addPass(createCheckThreads());
  pm.addPass(createCheckBounds());
  pm.addPass(createCheckRaces());
  pm.addPass(createCheckInitialized());
  pm.addPass(createLegalizeHardware());
  // Last, so that no check sees the copies that it adds.
  pm.addPass(createWidenAccumulators());
  pm.addPass(createLowerSubByteTypes());
  pm.addPass(createLowerDynamicTiles());
}

static void addLegalization(OpPassManager &pm) {
  pm.addPass(createLowerBlockVotes());
  pm.addPass(createExpandCollectives());
  pm.addPass(createSimplifyIndices());
  addCleanup(pm);
  pm.addPass(createRaisePartitions());
  pm.addPass(createLimitUnrolling());
  // Every later pass relies on what this one says may alias.
  pm.addPass(createMarkParameters());
}

static void addGuards(OpPassManager &pm) {
  pm.addPass(createGuardAccesses());
  pm.addPass(createSimplifyIndices());
  addCleanup(pm);
}

static void addAddressing(OpPassManager &pm) {
  pm.addPass(createFlattenAccesses());
  addCleanup(pm);
  // While block and thread indices still have their ranges.
  pm.addPass(createMarkNoWrap());
}

static void addCPUMapping(OpPassManager &pm) {
  addLegalization(pm);
  // Before the mapping adds accesses of its own, which need no guards.
  pm.addPass(createGuardAccesses({/*tiles=*/true}));
  pm.addPass(createSerializePipelines());
  pm.addPass(createInsertBarriers());
  pm.addPass(createSuspendWaits());
  pm.addPass(createFormCoroutines());
  pm.addPass(createLowerThreads());
  pm.addPass(createScheduleCoroutines());
  pm.addPass(createDeepenGemm());
  // Before fusion, which merges the packing of an operand with its copy.
  pm.addPass(createLowerGemm());
  pm.addPass(createElideTiles());
  pm.addPass(createFuseLoops());
  pm.addPass(createCSEPass());
  pm.addPass(createElideTiles());
  pm.addPass(createPrefetchRows());
  addGuards(pm);
  pm.addPass(createTranspose());
  pm.addPass(createStripMine());
  pm.addPass(createSimplifyIndices());
  addCleanup(pm);
  pm.addPass(createVectorize());
  pm.addPass(createStreamWrites());
  addAddressing(pm);
  pm.addPass(createOutlineCPUKernels());
}

static void addGPUMapping(OpPassManager &pm, const LowerOptions &options) {
  pm.addPass(createLowerScans());
  pm.addPass(createSelectTmaCopies());
  pm.addPass(createSelectCopies());
  addLegalization(pm);
  pm.addPass(createApplyRegisterHints());
  pm.addPass(createSelectMMA());
  pm.addPass(createJoinLoops());
  pm.addPass(createForwardStores());
  pm.addPass(createFoldReshapes());
  pm.addPass(createConverge());
  pm.addPass(createSplitLiveRanges());
  pm.addPass(createAssignLayouts());
  pm.addPass(createSinkMultiplies());
  pm.addPass(createHoistGemmOperands());
  pm.addPass(createStageEpilogues());
  pm.addPass(createCoalesceStores());
  pm.addPass(createChooseSwizzles());
  // After every pass that selects a bulk copy.
  pm.addPass(createAddFallback({/*fallback=*/!options.assumeAligned}));
  // After every pass that makes a tile shared, so that these know which are.
  pm.addPass(createRaiseCopies());
  pm.addPass(createPlanPipelines());
  pm.addPass(createMakePersistent());
  pm.addPass(createSpecializeWarps());
  pm.addPass(createRotateGemms());
  pm.addPass(createFormClusters());
  pm.addPass(createOverlapGemms());
  pm.addPass(createLowerSplitRings());
  pm.addPass(createLowerBulkRings());
  pm.addPass(createLowerRings());
  // After the rings, whose first loads then go ahead of its waits.
  pm.addPass(createLowerBulkLoads());
  pm.addPass(createLowerMBarriers());
  pm.addPass(createAllocateShared());
  pm.addPass(createLowerBulkStores());
  pm.addPass(createInsertBarriers());
  pm.addPass(createConverge());
  pm.addPass(createInsertProxyFences());
  pm.addPass(createNameBarriers());
  pm.addPass(createHoistLoads());
  addGuards(pm);
  pm.addPass(createDistribute());
  // Before any pass copies code into both arms of a branch.
  pm.addPass(createLowerWarpVotes());
  pm.addPass(createConfineByteAtomics());
  pm.addPass(createExpandBoxes());
  pm.addPass(createSimplifyIndices());
  addCleanup(pm);
  pm.addPass(createWidenAccesses({/*fallback=*/!options.assumeAligned}));
  pm.addPass(createSimplifyIndices());
  addAddressing(pm);
  pm.addPass(createOutlineGPUKernels());
}

void tile::buildMappingPipeline(OpPassManager &pm,
                                const LowerOptions &options) {
  pm.addPass(createSetTarget(
      {options.target, options.arch, options.cpu, options.disable}));
  addChecks(pm);
  std::optional<TargetKind> kind = symbolizeTargetKind(options.target);
  if (kind == TargetKind::CUDA || kind == TargetKind::NVVM)
    addGPUMapping(pm, options);
  else
    addCPUMapping(pm);
  // After the mapping, which decides the alignment that the entry checks.
  pm.addPass(createBuildHostEntry());
  buildNumericsPipeline(pm);
  pm.addPass(createCSEPass());
  pm.addPass(createPackPairs());
  pm.addPass(createCheckMapped());
}

void tile::buildBackEndPipeline(OpPassManager &pm, TargetKind kind) {
  switch (kind) {
  case TargetKind::C:
    pm.addPass(createConvertToEmitC());
    break;

  case TargetKind::CUDA:
    pm.addPass(createMergeThreadIndices());
    pm.addPass(createConvertToEmitC());
    break;

  case TargetKind::LLVM:
    pm.addPass(createConvertToLLVM());
    break;

  case TargetKind::NVVM:
    pm.addPass(createConvertToLLVM());
    pm.addPass(createConvertToNVVM());
    break;
  }
}

void tile::buildLowerPipeline(OpPassManager &pm, const LowerOptions &options) {
  pm.addPass(createLowerPass(options));
}
