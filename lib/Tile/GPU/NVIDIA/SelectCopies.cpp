//===- SelectCopies.cpp - Choose the instruction of each copy -------------===//
//
// Before, in a pipelined loop:
//   %rows = tile.slice %A[%top, %left] dims [0, 1]
//   tile.copy %rows to %a
// After:
//   tile.parallel (%i, %j)
//     tile_machine.copy_element %A[%top + %i, %left + %j] to %a[%i, %j]
//
// This is the first pass to take a `tile.copy` apart, so it sees the tensor,
// the box, the origin, the padding and the hints. It selects `cp.async`, whose
// form is a loop of element copies: threads share them out like any other loop,
// and widening gathers each thread's into instructions. Where the target has a
// copy engine, it first tries `tile_machine.bulk_copy %rows to %a`. The copies
// that it leaves become loads and stores in `--tile-expand-collectives`.
//
//===----------------------------------------------------------------------===//

#include "Memory/ElementCopies.h"
#include "NVIDIA/BulkCopies.h"
#include "Pipeline/Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Bounds.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTCOPIES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Why `cp.async` cannot serve `copy`, or an empty string.
static StringRef findObstacle(CopyOp copy) {
  if (getScope(copy.getSource()) != Scope::Global ||
      getScope(copy.getDest()) != Scope::Shared)
    return "it does not go from a tensor to a shared tile";
  if (copy.getAtomic() || getValueType(copy.getSource().getType()) !=
                              getValueType(copy.getDest().getType()))
    return "it converts or combines its elements";
  if (copy->getParentOfType<ParallelOp>())
    return "it is part of a parallel loop";
  if (!isInPipeline(copy))
    return "it is not in a pipelined loop";
  return "";
}

/// Null where the padding is the zero that the instruction fills in itself.
static Value getSpecialPadding(CopyOp copy) {
  Value padding = copy.getPadding();
  return !padding || isZeroBits(padding) ? Value() : padding;
}

static void copyElement(KernelBuilder &b, CopyOp copy, ValueRange at) {
  IndexAnalysis analysis;
  auto [tensor, from] = locate(b, copy.getSource(), at);
  auto [tile, to] = locate(b, copy.getDest(), at);
  if (Value hasPlace = buildIsInsideBuffer(
          b, analysis, tile, to,
          buildIsInsideSlice(b, analysis, copy.getDest(), at)))
    b.setInsertionPointToStart(
        scf::IfOp::create(b, hasPlace, /*withElseRegion=*/false).thenBlock());

  Value isInSlice = buildIsInsideSlice(b, analysis, copy.getSource(), at);
  Value padding = getSpecialPadding(copy);
  Value isRead = padding
                     ? buildIsInsideBuffer(b, analysis, tensor, from, isInSlice)
                     : isInSlice;
  if (isRead == isInSlice) {
    CopyElementOp::create(b, tensor, from, tile, to, isInSlice, Value());
    return;
  }
  if (isInSlice)
    padding = b.select(isInSlice, padding, b.constant(padding.getType(), 0));
  CopyElementOp::create(b, tensor, from, tile, to, isRead, padding,
                        /*inBounds=*/true);
}

/// Whether the copy engine would pay, if it can serve `copy`. It does where the
/// copy can overlap other work, or fills a tile that tensor cores read.
static bool wantsBulkLoad(CopyOp copy, ArrayRef<Access> accesses) {
  if (getScope(copy.getSource()) != Scope::Global ||
      getScope(copy.getDest()) != Scope::Shared)
    return false;
  return isInPipeline(copy) ||
         llvm::any_of(accesses, [&](const Access &access) {
           return isa<GemmOp>(access.op) && !access.writes &&
                  access.storage == getStorage(copy.getDest());
         });
}

/// Whether threads of `kernel` may wait for each other's progress, or for that
/// of other blocks, anywhere but at a plain barrier.
static bool passesSignals(KernelOp kernel) {
  return contains(kernel,
                  [](Operation *op) {
                    Synchronization sync = getSynchronization(op);
                    return sync.ordersMemory &&
                           (!sync.isRendezvous || sync.peers == Peers::Chosen ||
                            sync.peers == Peers::Grid);
                  }) ||
         !Signals(kernel).empty();
}

/// Why the copy engine cannot serve `copy`, or an empty string.
static std::string findLoadObstacle(CopyOp copy, ArrayRef<Access> accesses,
                                    const Uniformity &uniformity) {
  if (copy.getNoTma())
    return "the copy asks not to be";
  if (copy.getAtomic())
    return "it combines its elements";
  if (copy->getParentOfType<ParallelOp>() || uniformity.isPerThread(copy))
    return "it is part of a parallel loop, or depends on the thread";
  if (getSpecialPadding(copy))
    return "its padding is not zero";
  if (std::string obstacle =
          findBulkObstacle(copy, copy.getSource(), copy.getDest());
      !obstacle.empty())
    return obstacle;
  // The parts of a tile would be waited for one by one.
  if (getTileBytes(copy.getDest()) != getTileBytes(getStorage(copy.getDest())))
    return "it fills only part of the tile";
  // The copy engine need not see a thread's writes, even across a barrier. A
  // tensor that is passed in place is never read where it has been written.
  Value tensor = getStorage(copy.getSource());
  if (llvm::any_of(accesses, [&](const Access &access) {
        return access.writes && mayOverlapFreely(access.storage, tensor);
      }))
    return "the kernel also writes " + describe(tensor, "its tensor");
  return "";
}

static LogicalResult selectBulkLoads(KernelOp kernel) {
  SmallVector<Access> accesses = getAccesses(kernel);
  SmallVector<CopyOp> copies = collect<CopyOp>(kernel);
  llvm::erase_if(copies,
                 [&](CopyOp copy) { return !wantsBulkLoad(copy, accesses); });
  if (copies.empty())
    return success();
  if (failed(requireShapes(kernel)))
    return failure();
  Uniformity uniformity(kernel);
  bool signals = passesSignals(kernel);
  llvm::erase_if(copies, [&](CopyOp copy) {
    std::string obstacle = findLoadObstacle(copy, accesses, uniformity);
    if (obstacle.empty() && signals)
      obstacle = "the kernel has flags, fences or barriers that count threads";
    std::string tile = describe(getStorage(copy.getDest()), "a tile");
    if (obstacle.empty())
      reportChoice(copy.getLoc(), "tma", tile + " is loaded by TMA");
    else
      reportMissed(copy.getLoc(), "tma",
                   tile + " is not loaded by TMA: " + obstacle);
    return !obstacle.empty();
  });
  for (CopyOp copy : copies) {
    KernelBuilder b(copy);
    BulkCopyOp::create(b, copy.getSource(), copy.getDest(),
                       copy.getEvictAttr());
    copy.erase();
  }
  return success();
}

namespace {

struct SelectCopiesPass : tile::impl::SelectCopiesBase<SelectCopiesPass> {
  void runOnOperation() override {
    if (TargetAttr::lookup(getOperation()).hasFeature(feature::tma))
      for (KernelOp kernel : collect<KernelOp>(getOperation()))
        if (failed(selectBulkLoads(kernel)))
          return signalPassFailure();
    for (CopyOp copy : collect<CopyOp>(getOperation())) {
      if (StringRef obstacle = findObstacle(copy); !obstacle.empty()) {
        if (copy.getAsync())
          reportMissed(copy.getLoc(), "pipeline",
                       "this copy is synchronous: " + obstacle);
        continue;
      }
      if (failed(requireShapes(copy)))
        return signalPassFailure();
      KernelBuilder b(copy);
      b.forEach(getPaddedExtents(copy.getSource(), copy.getDest()),
                [&](ValueRange at) { copyElement(b, copy, at); });
      copy.erase();
    }
  }
};

} // namespace
