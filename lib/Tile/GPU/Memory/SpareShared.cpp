//===- SpareShared.cpp - Shared memory that no tile needs -----------------===//

#include "Memory/SpareShared.h"
#include "Layout/FragmentUse.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/Panels.h"
#include "NVIDIA/RegisterBudget.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

/// The most that allocation aligns a tile to.
constexpr int64_t largestAlignment = panelRows * lineBytes;
/// Enough for the memory barriers of 64 stages.
constexpr int64_t barrierBytes = 1024;

/// The most stages that a pipeline which is yet to be planned may give `tile`.
static int64_t countStages(AllocOp tile) {
  int64_t stages = 1;
  for (auto loop = tile->getParentOfType<PipelinedOp>(); loop;
       loop = loop->getParentOfType<PipelinedOp>())
    if (loop.getStages() > 0)
      stages = std::max<int64_t>({stages, loop.getStages(), 2});
  return stages == 1 || isWrittenFromFragments(tile) ? 1 : stages;
}

bool tile::isWrittenFromFragments(AllocOp tile) {
  return llvm::all_of(
      getAccesses(tile->getParentOp()), [&](const Access &access) {
        auto loop = access.op->getParentOfType<ParallelOp>();
        return access.storage != tile || !access.writes ||
               (loop && llvm::any_of(getAccesses(loop), isFragment));
      });
}

int64_t tile::padToPanels(int64_t bytes) {
  return static_cast<int64_t>(llvm::alignTo(bytes, largestAlignment));
}

int64_t tile::sumSharedBytes(KernelOp kernel) {
  int64_t bytes = 0;
  for (AllocOp tile : collect<AllocOp>(kernel))
    if (getScope(tile) == Scope::Shared && !tile->use_empty())
      bytes += padToPanels(getTileBytes(tile) * countStages(tile));
  return bytes;
}

int64_t tile::getSharedBudget(KernelOp kernel, int64_t bytes) {
  TargetAttr target = TargetAttr::lookup(kernel);
  int64_t blocks = countResidentBlocks(
      target, llvm::divideCeilSigned(kernel.getThreadCount(), warpSize),
      RegisterNeed::estimate(kernel).ample, bytes + barrierBytes);
  return (getArchitecture(target).sharedKiB * 1024 /
          std::clamp<int64_t>(blocks, 1, 2)) -
         Architecture::reservedSharedBytes - barrierBytes;
}
