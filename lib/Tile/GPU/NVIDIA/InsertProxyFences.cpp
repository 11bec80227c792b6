//===- InsertProxyFences.cpp - Order writes before asynchronous readers ---===//
//
// Before:                          After:
//   tile.parallel  b[i, j] = ...     tile.parallel  b[i, j] = ...
//   tile.barrier                     tile_nvidia.fence_proxy
//   tile.gemm %a, %b, %c             tile.barrier
//                                    tile.gemm %a, %b, %c
//
// WGMMA and bulk copies reach shared memory through the asynchronous proxy, and
// all other accesses through the generic one. A generic write is ordered before
// an asynchronous access only if its own thread runs a fence between the write
// and whatever tells other threads of it. A `cp.async` is a generic write that
// happens at the wait for it.
//
// Runs after --tile-gpu-allocate-shared, since tiles may share bytes, and after
// every barrier is placed.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/Warpgroups.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INSERTPROXYFENCES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool usesAsyncProxy(Operation *op) {
  auto gemm = dyn_cast<GemmOp>(op);
  return gemm ? getWGMMA(gemm) != nullptr
              : isa<BulkCopyOp, BulkLoadOp, BulkStoreOp>(op);
}

/// Whether `later` may run after `earlier`, in any thread: it follows in the
/// text, a loop is around both, or their threads need not keep in step.
static bool mayFollow(Operation *earlier, Operation *later, bool hasSignals) {
  if (hasSignals || !comesFirst(later, earlier) ||
      Partition::around(earlier) != Partition::around(later))
    return true;
  for (Operation *outer = earlier->getParentOp(); !isa<KernelOp>(outer);
       outer = outer->getParentOp())
    if (isa<LoopLikeOpInterface>(outer) && outer->isAncestor(later))
      return true;
  return false;
}

/// Whether `op` may tell another thread of earlier writes, or depend on them.
static bool needsFenceFirst(Operation *op) {
  return contains(op, [](Operation *inner) {
    return getSynchronization(inner).ordersMemory || usesAsyncProxy(inner);
  });
}

/// Puts a fence where every thread that runs `write` passes it, as late as can
/// be, so that one fence serves a run of loops.
static void fenceAfter(Operation *write) {
  while (!isa<KernelOp>(write->getParentOp()) &&
         (write->getParentOfType<ParallelOp>() ||
          !needsFenceFirst(write->getParentOp())))
    write = write->getParentOp();
  Operation *next = write->getNextNode();
  while (next && !next->hasTrait<OpTrait::IsTerminator>() &&
         !needsFenceFirst(next))
    next = next->getNextNode();
  if (isa_and_present<FenceProxyOp>(next))
    return;
  OpBuilder b =
      next ? OpBuilder(next) : OpBuilder::atBlockEnd(write->getBlock());
  FenceProxyOp::create(b, withoutName(write->getLoc()));
}

static void insertFences(KernelOp kernel) {
  if (!contains(kernel, usesAsyncProxy))
    return;
  SmallVector<Access> asynchronous;
  SmallVector<Access> writes;
  for (const Access &access : getAccesses(kernel)) {
    if (getScope(access.storage) != Scope::Shared)
      continue;
    if (usesAsyncProxy(access.op))
      asynchronous.push_back(access);
    else if (access.writes)
      writes.push_back(access);
  }
  bool hasSignals = signalsOthers(kernel);
  SmallVector<AsyncWaitOp> waits = collect<AsyncWaitOp>(kernel);

  for (const Access &write : writes) {
    // A tile is written before it is read, so a read never needs what was
    // written to another tile in the same bytes. Nor does a producer, since
    // other tiles get a ring's bytes only after its last use.
    auto isNeededAfter = [&](Operation *point) {
      return llvm::any_of(asynchronous, [&](const Access &later) {
        return (later.writes && !isInProducer(later.op)
                    ? mayAlias(write.storage, later.storage)
                    : write.storage == later.storage) &&
               mayFollow(point, later.op, hasSignals);
      });
    };
    if (getSynchronization(write.op).asynchrony != Asynchrony::Starts) {
      if (isNeededAfter(write.op))
        fenceAfter(write.op);
      continue;
    }
    for (AsyncWaitOp wait : waits)
      if (mayFollow(write.op, wait, /*hasSignals=*/false) &&
          isNeededAfter(wait))
        fenceAfter(wait);
  }
}

namespace {

struct InsertProxyFencesPass
    : tile::impl::InsertProxyFencesBase<InsertProxyFencesPass> {
  void runOnOperation() override {
    if (TargetAttr::lookup(getOperation()).getArch() != feature::arch)
      return markAllAnalysesPreserved();
    llvm::for_each(collect<KernelOp>(getOperation()), insertFences);
  }
};

} // namespace
