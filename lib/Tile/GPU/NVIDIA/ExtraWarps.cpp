//===- ExtraWarps.cpp - Launch a kernel's producer ------------------------===//
//
// Before, with threads(64, 4):      After, with threads(384):
//   %y = tile.thread_id 1             %y = thread / 64
//   tile.partition warps(8 to 12)     %warp = shuffle thread / 32 from lane 0
//     producer                        if (%warp >= 8) producer
//   tile.partition warps(0 to 8)      else consumer
//     consumer
//
// ptxas honours `setmaxnreg` only if each role is an arm of one branch. The
// shuffle tells it that a warp takes the branch as one, so that it can use
// uniform registers inside.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/ExtraWarps.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"

using namespace mlir;
using namespace mlir::tile;

/// Makes the block one-dimensional. The author's last dimension does not wrap,
/// so no extra thread has the indices of one of the author's.
static void flattenBlock(KernelOp kernel) {
  SmallVector<int32_t> extents(kernel.getThreads());
  while (extents.size() > 1 && extents.back() == 1)
    extents.pop_back();
  for (ThreadIdOp id : collect<ThreadIdOp>(kernel)) {
    unsigned dim = id.getDim();
    if (dim == 0 && extents.size() == 1)
      continue;
    KernelBuilder b(id);
    Value index = b.i32(0);
    if (dim < extents.size())
      index = b.binary<arith::DivUIOp>(
          ThreadIdOp::create(b, 0).getResult(),
          b.number(llvm::product_of(ArrayRef(extents).take_front(dim))));
    if (dim + 1 < extents.size())
      index = b.binary<arith::RemUIOp>(index, b.number(extents[dim]));
    id.replaceAllUsesWith(b.named(index, getName(id)));
    id.erase();
  }
  kernel.setThreads(static_cast<int32_t>(kernel.getThreadCount() +
                                         (getExtraWarps(kernel) * warpSize)));
  kernel->removeAttr(attr::extraWarps);
}

/// Whether the warp numbered `warp`, which runs what is around `partition`, is
/// one of its warps.
static Value buildIsInside(KernelBuilder &b, Value warp, PartitionOp partition,
                           int64_t warps) {
  auto outer = partition->getParentOfType<PartitionOp>();
  if (outer && partition.getEnd() == partition.getFirst() + 1)
    return b.equal(warp, b.number(partition.getFirst()));
  Value isInside = b.boolean(true);
  if (partition.getFirst() > (outer ? outer.getFirst() : 0))
    isInside = b.compare(KernelBuilder::Predicate::sge, warp,
                         b.number(partition.getFirst()));
  if (partition.getEnd() < (outer ? outer.getEnd() : warps))
    isInside = b.both(isInside, b.less(warp, b.number(partition.getEnd())));
  if (partition.getRole())
    b.named(isInside, "is_" + *partition.getRole());
  return isInside;
}

void tile::addExtraWarps(KernelOp kernel) {
  auto roles = kernel.getBody()->getOps<PartitionOp>();
  if (roles.empty())
    return;
  int64_t authors = kernel.getThreadCount() / warpSize;
  int64_t warps = authors + getExtraWarps(kernel);
  flattenBlock(kernel);

  KernelBuilder b(*roles.begin());
  Value thread = b.named(ThreadIdOp::create(b, 0), "thread");
  Value own = b.binary<arith::DivUIOp>(thread, b.number(warpSize));
  Value firstLane = b.i32(0);
  Value warp = b.named(ShuffleOp::create(b, ShuffleKind::Index, own, firstLane,
                                         warpSize, b.i32(-1)),
                       "warp");
  for (PartitionOp partition : collect<PartitionOp>(kernel)) {
    b.setInsertionPoint(partition);
    auto next = dyn_cast_if_present<PartitionOp>(partition->getNextNode());
    bool hasElse = partition.getFirst() == authors &&
                   partition.getEnd() == warps && next &&
                   next.getFirst() == 0 && next.getEnd() == authors;
    if (!partition.getBody()->without_terminator().empty()) {
      auto branch = scf::IfOp::create(
          b, buildIsInside(b, warp, partition, warps), hasElse);
      KernelBuilder(branch.thenYield()).take(partition.getBody());
      if (hasElse)
        KernelBuilder(branch.elseYield()).take(next.getBody());
    }
    partition.erase();
  }
}
