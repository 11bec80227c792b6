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
// happens at the wait for it, which may be another thread's.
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

/// Whether `op` waits for a phase that `cp.async` may complete.
static bool awaitsCopies(Operation *op) {
  auto wait = dyn_cast<PhaseWaitOp>(op);
  return wait &&
         llvm::any_of(wait.getBarriers().getUsers(), [](Operation *user) {
           auto arrival = dyn_cast<PhaseArriveOp>(user);
           return arrival && arrival.getAfterCopies();
         });
}

/// Whether `op` may tell another thread of earlier writes, or depend on them.
static bool needsFenceFirst(Operation *op) {
  return contains(op, [](Operation *inner) {
    return getSynchronization(inner).ordersMemory || usesAsyncProxy(inner);
  });
}

/// The first op after `op` that a fence must precede, which may be the block's
/// terminator. Null at the end of a block that has none.
static Operation *findNextStop(Operation *op) {
  do
    op = op->getNextNode();
  while (op && !op->hasTrait<OpTrait::IsTerminator>() && !needsFenceFirst(op));
  return op;
}

namespace {

class FencePlacer {
public:
  explicit FencePlacer(KernelOp kernel) : kernel(kernel), signals(kernel) {}

  void run();

private:
  bool areConcurrent(Operation *lhs, Operation *rhs) const;
  bool mayFollow(Operation *earlier, Operation *later) const;
  bool canFenceAfter(Operation *outer, Operation *write,
                     ArrayRef<Operation *> users) const;
  void fence(Operation *write, Value tile);

  KernelOp kernel;
  Signals signals;
  /// The accesses to shared memory through the asynchronous proxy.
  SmallVector<Access> asynchronous;
};

} // namespace

/// Whether two accesses are by roles that signal each other. Barriers keep all
/// others that conflict in the order of the text.
bool FencePlacer::areConcurrent(Operation *lhs, Operation *rhs) const {
  auto isApart = [](Operation *op, Operation *other) {
    auto partition = op->getParentOfType<PartitionOp>();
    return partition && !partition->isAncestor(other);
  };
  const Handoff *handoff = signals.findHandoff(lhs);
  return (handoff && handoff->contains(rhs)) ||
         (isApart(lhs, rhs) && isApart(rhs, lhs));
}

bool FencePlacer::mayFollow(Operation *earlier, Operation *later) const {
  if (!comesFirst(later, earlier) || areConcurrent(earlier, later))
    return true;
  for (Operation *outer = earlier->getParentOp(); outer != kernel;
       outer = outer->getParentOp())
    if (isa<LoopLikeOpInterface>(outer) && outer->isAncestor(later))
      return true;
  return false;
}

/// Whether a fence after `outer`, which is around `write`, is soon enough for
/// `users`: nothing in `outer` tells of the write, or a barrier after it does
/// so again before any of them.
bool FencePlacer::canFenceAfter(Operation *outer, Operation *write,
                                ArrayRef<Operation *> users) const {
  if (outer == kernel)
    return false;
  if (write->getParentOfType<ParallelOp>() || !needsFenceFirst(outer))
    return true;
  Operation *stop = findNextStop(outer);
  if (isa_and_present<FenceProxyOp>(stop))
    stop = findNextStop(stop);
  auto partition = outer->getParentOfType<PartitionOp>();
  return stop && isBlockBarrier(stop) &&
         llvm::none_of(users, [&](Operation *user) {
           return outer->isAncestor(user) || areConcurrent(write, user) ||
                  (partition && !partition->isAncestor(user));
         });
}

/// Puts a fence where every thread that runs `write` passes it, if `tile` needs
/// one. It goes as late as it can, so that one serves a run of loops.
void FencePlacer::fence(Operation *write, Value tile) {
  // A tile is written before it is read, so a read never needs what was written
  // to another tile in the same bytes. Nor does a producer, since other tiles
  // get a ring's bytes only after its last use.
  SmallVector<Operation *> users;
  for (const Access &later : asynchronous)
    if ((later.writes && !isInProducer(later.op) ? mayAlias(tile, later.storage)
                                                 : tile == later.storage) &&
        mayFollow(write, later.op))
      users.push_back(later.op);
  if (users.empty())
    return;
  while (canFenceAfter(write->getParentOp(), write, users))
    write = write->getParentOp();
  Operation *stop = findNextStop(write);
  if (isa_and_present<FenceProxyOp>(stop))
    return;
  OpBuilder b =
      stop ? OpBuilder(stop) : OpBuilder::atBlockEnd(write->getBlock());
  FenceProxyOp::create(b, withoutName(write->getLoc()));
}

void FencePlacer::run() {
  SmallVector<Access> writes;
  for (const Access &access : getAccesses(kernel)) {
    if (getScope(access.storage) != Scope::Shared)
      continue;
    if (usesAsyncProxy(access.op))
      asynchronous.push_back(access);
    else if (access.writes)
      writes.push_back(access);
  }
  // Copies that complete on a memory barrier are fenced by those who wait
  // there.
  SmallVector<Operation *> waits;
  kernel.walk([&](Operation *op) {
    if (isa<AsyncWaitOp>(op) || awaitsCopies(op))
      waits.push_back(op);
  });
  for (const Access &write : writes) {
    if (getSynchronization(write.op).asynchrony != Asynchrony::Starts) {
      fence(write.op, write.storage);
      continue;
    }
    for (Operation *wait : waits)
      if (mayFollow(write.op, wait))
        fence(wait, write.storage);
  }
}

namespace {

struct InsertProxyFencesPass
    : tile::impl::InsertProxyFencesBase<InsertProxyFencesPass> {
  void runOnOperation() override {
    if (TargetAttr::lookup(getOperation()).getArch() != feature::arch)
      return markAllAnalysesPreserved();
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (contains(kernel, usesAsyncProxy))
        FencePlacer(kernel).run();
  }
};

} // namespace
