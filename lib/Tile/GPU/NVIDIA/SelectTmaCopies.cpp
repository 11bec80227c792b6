//===- SelectTmaCopies.cpp - Find who can do each explicit TMA copy -------===//
//
// Before:                               After:
//   tile.tma_copy %rows to %a on %full    the same, if the copy engine can
//   tile.tma_copy %odd to %b on %full     barrier; tile.copy %odd to %b;
//   barrier tile.tma_copy %c to %window           barrier; bulk_copy %c to
//   %window
//
// A store becomes one that the compiler could have selected itself, so it gets
// every wait that its own partition needs, whichever the author wrote.
//
// Runs after --tile-legalize-hardware, and before copies become loops.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/BulkCopies.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Hardware.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTTMACOPIES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Why the copy engine cannot serve `copy`, or an empty string.
static std::string findObstacle(TmaCopyOp copy, ArrayRef<Access> accesses) {
  if (std::string obstacle =
          findBulkObstacle(copy, copy.getSource(), copy.getDest());
      !obstacle.empty())
    return obstacle;
  // The copy engine and the threads need not see each other's writes to a
  // tensor, even across a barrier.
  bool loads = copy.getBarriers() != nullptr;
  Value tensor = getStorage(loads ? copy.getSource() : copy.getDest());
  if (llvm::any_of(accesses, [&](const Access &access) {
        return mayOverlapFreely(access.storage, tensor) &&
               (loads ? access.writes : access.reads);
      }))
    return (loads ? "the kernel also writes " : "the kernel also reads ") +
           describe(tensor, "its tensor");
  return "";
}

/// Whether threads write `tensor` too, given the copies that they will do.
static bool isWrittenByThreads(Value tensor, ArrayRef<Access> accesses,
                               const DenseMap<Operation *, std::string> &left) {
  return llvm::any_of(accesses, [&](const Access &access) {
    return access.writes && mayOverlapFreely(access.storage, tensor) &&
           (!isa<TmaCopyOp>(access.op) || !left.at(access.op).empty());
  });
}

static void select(KernelOp kernel, ArrayRef<TmaCopyOp> copies) {
  SmallVector<Access> accesses = getAccesses(kernel);
  DenseMap<Operation *, std::string> obstacles;
  for (TmaCopyOp copy : copies)
    obstacles[copy] = findObstacle(copy, accesses);
  for (TmaCopyOp copy : copies)
    if (Value tensor = getStorage(copy.getDest());
        !copy.getBarriers() && obstacles[copy].empty() &&
        isWrittenByThreads(tensor, accesses, obstacles))
      obstacles[copy] = "threads also write " + describe(tensor, "its tensor");

  for (TmaCopyOp copy : copies) {
    bool loads = copy.getBarriers() != nullptr;
    std::string tile = describe(
        getStorage(loads ? copy.getDest() : copy.getSource()), "a tile");
    StringRef verb = loads ? "loaded" : "stored";
    if (const std::string &obstacle = obstacles[copy]; !obstacle.empty()) {
      reportMissed(copy.getLoc(), "tma",
                   tile + " is not " + verb + " by TMA: " + obstacle);
      copyByThreads(copy);
      continue;
    }
    reportChoice(copy.getLoc(), "tma", tile + " is " + verb + " by TMA");
    if (loads)
      continue;
    KernelBuilder b(copy);
    ensureBarrier(b);
    BulkCopyOp::create(b, copy.getSource(), copy.getDest(),
                       copy.getEvictAttr());
    copy.erase();
  }
}

namespace {

struct SelectTmaCopiesPass
    : tile::impl::SelectTmaCopiesBase<SelectTmaCopiesPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (SmallVector<TmaCopyOp> copies = collect<TmaCopyOp>(kernel);
          !copies.empty()) {
        if (failed(requireShapes(kernel)))
          return signalPassFailure();
        select(kernel, copies);
      }
      if (!contains(kernel, llvm::IsaPred<BulkCopyOp>))
        for (TmaStoreWaitOp wait : collect<TmaStoreWaitOp>(kernel))
          wait.erase();
    }
  }
};

} // namespace
