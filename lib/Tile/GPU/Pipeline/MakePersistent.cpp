//===- MakePersistent.cpp - Have each block do one tile after another -----===//
//
// Before:                       After:
//   tile.kernel (%bx, %by)        tile.kernel
//     work of bx, by                %block, %blocks = resident_block
//                                   for tile = block to tiles step blocks
//                                     %bx, %by = locate_tile %tile
//                                     work of bx, by
//
// Specialisation then moves the rings out of that loop, so the producer goes on
// to the next tile's loads while the consumer finishes this tile. Blocks take
// tiles in turn, which is fair only if all tiles are equally long.
//
// Runs after --tile-gpu-plan-pipelines and before --tile-gpu-specialize-warps.
//
//===----------------------------------------------------------------------===//

#include "Pipeline/MakePersistent.h"
#include "Distribute/OrderBlocks.h"
#include "Memory/AllocateShared.h"
#include "Memory/SpareShared.h"
#include "NVIDIA/SpecializeWarps.h"
#include "Tile/Analysis/WaitLoops.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MAKEPERSISTENT
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Those of the largest GPU with the feature. A grid of no more blocks than
/// this would give few of them a second tile.
constexpr int64_t multiprocessors = 132;
/// The tiles that run at once then span about as many rows as columns.
constexpr int32_t panelHeight = 8;

/// Whether `values` may change with any of `coordinates`. What a tile holds
/// may.
static bool mayDependOn(ValueRange values, ValueRange coordinates) {
  return !walkInputs(values, [&](Value input) {
    auto load = input.getDefiningOp<LoadOp>();
    return WalkResult(
        failure(llvm::is_contained(coordinates, input) ||
                (load && getScope(load.getBuffer()) != Scope::Global)));
  });
}

/// Whether all blocks that come to a loop of GEMMs do as many GEMMs in it.
static bool areEquallyLong(KernelOp kernel) {
  return !contains(kernel, [&](Operation *op) {
    bool counts =
        isCountedLoop(op) ||
        (isa<scf::IfOp>(op) && op->getParentOfType<LoopLikeOpInterface>());
    return (counts || isa<scf::WhileOp>(op)) &&
           contains(op, llvm::IsaPred<GemmOp>) &&
           (!counts || mayDependOn(op->getOperands(), kernel.getCoordinates()));
  });
}

/// Whether a block may wait for another, which may then never be started.
static bool mayWaitForBlocks(KernelOp kernel) {
  return !findWaitLoops(kernel).empty() || contains(kernel, [](Operation *op) {
    Peers peers = getSynchronization(op).peers;
    return peers == Peers::Chosen || peers == Peers::Grid;
  });
}

/// The fewest and the most blocks that the grid may have.
static Interval countBlocks(KernelOp kernel) {
  IndexAnalysis analysis;
  Interval blocks{BigInt(1), BigInt(1)};
  for (OpFoldResult extent : kernel.getExtents()) {
    Interval range = analysis.getRange(analysis.getExpr(extent));
    blocks = blocks * Interval{std::max(range.min, BigInt(0)),
                               std::max(range.max, BigInt(0))};
  }
  return blocks;
}

bool tile::mayFillGPU(KernelOp kernel) {
  return countBlocks(kernel).max > multiprocessors;
}

static bool hasManyTiles(KernelOp kernel) {
  TargetAttr target = TargetAttr::lookup(kernel);
  return target.hasFeature(feature::persistent) &&
         target.hasFeature(feature::specialize) && mayFillGPU(kernel) &&
         contains(kernel, llvm::IsaPred<GemmOp>);
}

/// Why the blocks of `kernel` cannot share out its tiles, or an empty string.
static StringRef findObstacle(KernelOp kernel) {
  if (countBlocks(kernel).min > ResidentBlockOp::maxTiles)
    return "the grid has more than 2^30 blocks";
  if (mayWaitForBlocks(kernel))
    return "its threads may wait for others";
  if (contains(kernel, llvm::IsaPred<ExternOp>))
    return "foreign code may read the index of its block";
  if (!areEquallyLong(kernel))
    return "some blocks may do more GEMMs than others";
  return "";
}

bool tile::mayBecomePersistent(KernelOp kernel) {
  return hasManyTiles(kernel) && findObstacle(kernel).empty();
}

static bool isBulkLoad(Operation *op) {
  auto copy = dyn_cast<BulkCopyOp>(op);
  return copy && copy.isLoad();
}

/// Panels pay where the blocks of a column load the same tiles. Otherwise the
/// blocks of a row, which may, stay together.
static int32_t choosePanel(KernelOp kernel) {
  if (int32_t panel = getPanelHint(kernel))
    return panel;
  if (kernel.getCoordinates().size() < 2)
    return 0;
  bool isShared = contains(kernel, [&](Operation *op) {
    return isBulkLoad(op) && op->getParentOfType<scf::ForOp>() &&
           !mayDependOn(cast<BulkCopyOp>(op).getBox(),
                        kernel.getCoordinates()[1]);
  });
  return isShared ? panelHeight : 0;
}

static void loopOverTiles(KernelOp kernel, int32_t panel) {
  kernel->removeAttr(attr::panel);
  Block *body = kernel.getBody();
  Block work;
  work.getOperations().splice(work.end(), body->getOperations());

  KernelBuilder b(kernel);
  b.setInsertionPointToStart(body);
  SmallVector<Value> extents;
  Value tiles = b.i32(1);
  for (auto [coordinate, extent] :
       llvm::zip(kernel.getCoordinates(), kernel.getExtents())) {
    extents.push_back(b.resize(extent, coordinate.getType()));
    tiles = b.mul(tiles, b.resize(extent, b.getI32Type()));
  }
  auto block = ResidentBlockOp::create(b);
  auto loop = scf::ForOp::create(b, block.getNumber(), b.named(tiles, "tiles"),
                                 block.getCount());
  loop.getInductionVar().setLoc(withName(b.getLoc(), "tile"));
  b.setInsertionPointToStart(loop.getBody());
  for (BlockArgument coordinate : kernel.getCoordinates()) {
    coordinate.replaceAllUsesWith(b.named(
        LocateTileOp::create(b, coordinate.getType(), loop.getInductionVar(),
                             extents, coordinate.getArgNumber(), panel),
        getName(coordinate)));
    coordinate.setLoc(withoutName(coordinate.getLoc()));
  }
  b.take(&work);
}

static void makePersistent(KernelOp kernel) {
  if (!contains(kernel, llvm::IsaPred<RingOp>) ||
      !contains(kernel, isBulkLoad) ||
      contains(kernel, llvm::IsaPred<ResidentBlockOp>))
    return;
  Location loc = kernel.getLoc();
  StringRef verdict = "each block does only one tile: ";
  if (!mayFillGPU(kernel))
    return reportChoice(loc, "persistent",
                        verdict + "the grid does not fill the GPU");
  if (!hasManyTiles(kernel))
    return;
  if (StringRef obstacle = findObstacle(kernel); !obstacle.empty())
    return reportChoice(loc, "persistent", verdict + obstacle);
  auto decline = [&](StringRef obstacle) {
    reportMissed(loc, "persistent", verdict + obstacle);
  };
  if (sumSharedBytes(kernel) >
      getSharedBudget(kernel, countSharedBytes(kernel)))
    return decline("shared memory has too little room for its other tiles "
                   "beside the pipeline's");

  int32_t panel = choosePanel(kernel);
  auto persistent = cast<KernelOp>(OpBuilder(kernel).clone(*kernel));
  loopOverTiles(persistent, panel);
  if (!wouldSpecialize(persistent)) {
    persistent.erase();
    return decline("no producer would load the next one meanwhile");
  }
  kernel.erase();
  std::string order = "row by row";
  if (panel != 0)
    order = "in panels of " + std::to_string(std::abs(panel)) +
            (panel > 0 ? " rows" : " columns");
  reportChoice(loc, "persistent",
               "each block does one tile after another, " + order);
}

namespace {

struct MakePersistentPass : tile::impl::MakePersistentBase<MakePersistentPass> {
  void runOnOperation() override {
    if (TargetAttr::lookup(getOperation()).hasFeature(feature::persistent))
      llvm::for_each(collect<KernelOp>(getOperation()), makePersistent);
  }
};

} // namespace
