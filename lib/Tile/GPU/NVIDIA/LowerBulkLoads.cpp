//===- LowerBulkLoads.cpp - Lower the bulk loads that are in no ring ------===//
//
// Before:                       After:
//   bulk_copy %rows to %q         if elected
//   other work                      mbarrier_arrive %full expect(bytes)
//   use %q                          bulk_load %rows to %q on %full
//                                 other work
//                                 mbarrier_wait %full
//                                 use %q
//
// The wait stays in the load's own block, so each load has exactly one, under
// the same conditions and by the same threads. In a loop, a variable holds the
// barrier's phase.
//
// Runs after rings are lowered, and before shared memory is allocated.
//
//===----------------------------------------------------------------------===//

#include "Memory/AllocateShared.h"
#include "NVIDIA/BulkCopies.h"
#include "NVIDIA/BulkLoads.h"
#include "NVIDIA/MBarriers.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Partitions.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERBULKLOADS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether shared memory can hold `barriers` more memory barriers. They live
/// for the whole kernel, so at worst they follow all its other tiles.
static bool hasRoomFor(KernelOp kernel, int64_t barriers) {
  return countSharedBytes(kernel) + (barriers * widestAccess) <=
         getArchitecture(TargetAttr::lookup(kernel)).getSharedLimit();
}

/// The op of the same block before which `copy` must be complete: the first
/// that uses its tile, or may write its source.
static Operation *findDeadline(BulkCopyOp copy) {
  SmallVector<Access> own = getAccesses(copy);
  Value tile = getStorage(copy.getDest());
  Operation *deadline = nullptr;
  bool isUsed = false;
  for (Operation *op = copy->getNextNode(); op && !isUsed;
       op = op->getNextNode())
    for (const Access &access : getAccesses(op)) {
      if (!deadline && mayConflict(own, ArrayRef(access)))
        deadline = op;
      isUsed |= access.storage == tile;
    }
  // After its last use, a tile's bytes may go to another. Unless the tile
  // belongs to this block, it lives at least until the block ends.
  if (!isUsed && tile.getParentBlock() == copy->getBlock())
    return copy->getNextNode();
  return deadline ? deadline : copy->getBlock()->getTerminator();
}

static void lower(BulkCopyOp copy) {
  Operation *deadline = findDeadline(copy);
  std::string name = describe(getStorage(copy.getDest()), "tile");
  Value full = allocateMBarriers(copy->getParentOfType<KernelOp>(), 1,
                                 /*arrivals=*/1, name + "_full");
  KernelBuilder b(copy);
  Value index = b.i32(0);
  Value phase;
  if (Operation *loop = findOutermostLoop(copy); loop != copy) {
    // Every thread must have seen one phase end before the next can, since a
    // wait tells phases apart only by their parity.
    if (std::none_of(copy->getBlock()->begin(), copy->getIterator(),
                     [](Operation &op) { return isBlockBarrier(&op); }))
      b.barrier();
    b.setInsertionPoint(loop);
    phase = b.alloc({}, b.getI32Type(), Scope::Local, name + "_phase");
    b.store(b.i32(0), phase);
  }

  b.setInsertionPoint(deadline);
  Value parity = phase ? b.load(phase) : index;
  MBarrierWaitOp::create(b, full, index, parity);
  if (phase)
    b.store(b.binary<arith::XOrIOp>(parity, b.number(1)), phase);

  b.setInsertionPoint(copy);
  whenElected(b, [&] { startBulkLoads(b.clone(*copy), full, index); });
  copy.erase();
}

static LogicalResult lowerLoads(KernelOp kernel) {
  SmallVector<BulkCopyOp> copies = collect<BulkCopyOp>(kernel);
  llvm::erase_if(copies, [](BulkCopyOp copy) { return !copy.isLoad(); });
  if (copies.empty())
    return success();
  if (contains(kernel, llvm::IsaPred<PipelinedOp, RingOp>))
    return kernel.emitOpError("needs its pipelines planned, and their rings "
                              "lowered, first");
  if (failed(Partitions(kernel).requireForCollectives()))
    return failure();
  bool hasRoom = hasRoomFor(kernel, static_cast<int64_t>(copies.size()));
  for (BulkCopyOp copy : copies) {
    if (hasRoom) {
      lower(copy);
      continue;
    }
    reportMissed(copy.getLoc(), "tma",
                 describe(getStorage(copy.getDest()), "a tile") +
                     " is loaded by threads after all: shared memory has no "
                     "room for a memory barrier");
    expandBulkCopy(copy);
  }
  return success();
}

namespace {

struct LowerBulkLoadsPass : tile::impl::LowerBulkLoadsBase<LowerBulkLoadsPass> {
  void runOnOperation() override {
    if (!TargetAttr::lookup(getOperation()).hasFeature(feature::tma))
      return;
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lowerLoads(kernel)))
        return signalPassFailure();
  }
};

} // namespace
