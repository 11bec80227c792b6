//===- Turns.cpp - Warpgroups that take turns to issue GEMMs --------------===//
//
// Each warpgroup has a named barrier, at which it waits and the warpgroup
// before it arrives. The last one arrives once before the loop, and the first
// takes the turn that is left after it, so no barrier is left half full.
//
// A warpgroup that holds the turn must not wait for another, which may be
// waiting for the turn. It waits only for stages, and those are free: the
// others have finished the trip before their last turn, and a ring has at least
// two.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/Turns.h"
#include "NVIDIA/Warpgroups.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Limits.h"
#include "Tile/IR/MMA.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Remarks.h"
#include "Tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

/// With more, a warpgroup's own GEMMs are too short to hide another's work.
constexpr int64_t maxWarpgroups = 3;

/// Whether no barrier is in `loop`, or will be placed there.
static bool worksApart(scf::ForOp loop) {
  return llvm::all_of(collect<GemmOp>(loop),
                      [](GemmOp op) {
                        WarpSplit split = getWarpSplit(op);
                        return split.rows == split.getGroupCount();
                      }) &&
         !contains(loop,
                   [](Operation *op) {
                     return getSynchronization(op).isRendezvous &&
                            getSynchronization(op).peers != Peers::Warp;
                   }) &&
         llvm::none_of(getAccesses(loop), [](const Access &access) {
           Scope scope = getScope(access.storage);
           return access.writes &&
                  (scope == Scope::Shared || scope == Scope::Global);
         });
}

void tile::takeTurns(scf::ForOp loop, GemmOp first, GemmOp last) {
  auto kernel = loop->getParentOfType<KernelOp>();
  Partition threads = Partition::around(loop);
  int64_t groups = threads.size / WGMMAAttr::threads;
  int64_t firstId = 1;
  kernel.walk([&](BarrierOp barrier) {
    firstId = std::max<int64_t>(firstId, barrier.getId().value_or(0) + 1);
  });
  // Half of the ids are left for the barriers that partitions will get.
  if (groups < 2 || groups > maxWarpgroups ||
      firstId + groups > TurnOp::barriers / 2 ||
      collect<PartitionOp>(kernel).size() > TurnOp::barriers / 4 ||
      !worksApart(loop))
    return;
  reportChoice(first.getLoc(), "gemm",
               "the " + Twine(groups) +
                   " warpgroups take turns to issue this loop's GEMMs");

  KernelBuilder b(loop);
  Value group =
      b.div(buildRank(b, kernel, threads), b.number(WGMMAAttr::threads));
  Value isLast = b.equal(group, b.number(groups - 1));
  Value own = b.named(b.add(group, b.number(firstId)), "own_turn");
  Value next = b.named(
      b.select(isLast, b.i32(firstId), b.add(own, b.number(1))), "next_turn");
  auto take = [&] { TurnOp::create(b, own, firstId, groups, /*pass=*/false); };
  auto pass = [&] { TurnOp::create(b, next, firstId, groups, /*pass=*/true); };
  // The first warpgroup must have taken the turn that an earlier loop left. If
  // not, the last one's two arrivals would complete that barrier without it.
  if (loop->getParentOfType<LoopLikeOpInterface>() ||
      contains(kernel, llvm::IsaPred<TurnOp>))
    b.barrier();
  b.when(isLast, pass);
  b.setInsertionPoint(first);
  take();
  b.setInsertionPointAfter(last);
  pass();
  b.setInsertionPointAfter(loop);
  b.when(b.equal(group, b.number(0)), take);
}
