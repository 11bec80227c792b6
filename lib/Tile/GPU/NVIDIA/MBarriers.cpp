//===- MBarriers.cpp - Set up memory barriers and elect threads -----------===//

#include "NVIDIA/MBarriers.h"
#include "Layout/LayoutCode.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

/// The op before which one thread initialises `kernel`'s memory barriers. A GPU
/// with a copy engine has a fence there, which shows them to that engine.
static Operation *getEndOfInitialization(KernelOp kernel) {
  for (auto branch : kernel.getBody()->getOps<scf::IfOp>()) {
    for (auto fence : branch.thenBlock()->getOps<MBarrierInitFenceOp>())
      return fence;
    if (!branch.thenBlock()->getOps<MBarrierInitOp>().empty())
      return branch.thenYield();
  }
  KernelBuilder b(kernel);
  b.setInsertionPointToStart(kernel.getBody());
  Value thread = b.named(buildLinearThreadId(b, kernel), "thread");
  auto first = scf::IfOp::create(b, b.equal(thread, b.number(0)),
                                 /*withElseRegion=*/false);
  b.barrier();
  if (TargetAttr::lookup(kernel).getArch() != feature::arch)
    return first.thenYield();
  b.setInsertionPointToStart(first.thenBlock());
  return MBarrierInitFenceOp::create(b);
}

Value tile::allocateMBarriers(KernelOp kernel, int64_t count, int64_t arrivals,
                              const Twine &name) {
  Operation *end = getEndOfInitialization(kernel);
  KernelBuilder b(end->getParentOp());
  Value barriers = b.alloc({count}, b.getI64Type(), Scope::Shared, name);
  b.setInsertionPoint(end);
  unrolled(b, count, "stage", [&](Value index) {
    MBarrierInitOp::create(b, barriers, index, arrivals);
  });
  return barriers;
}

void tile::initializeMBarriers(AllocOp tile, ArrayRef<int32_t> arrivals) {
  Operation *end = getEndOfInitialization(tile->getParentOfType<KernelOp>());
  tile->moveBefore(end->getParentOp());
  KernelBuilder b(tile);
  b.setInsertionPoint(end);
  for (auto [index, count] : llvm::enumerate(arrivals))
    MBarrierInitOp::create(b, tile, b.i32(static_cast<int64_t>(index)), count);
}

void tile::whenElected(KernelBuilder &b, function_ref<void()> body) {
  Operation *owner = b.getInsertionBlock()->getParentOp();
  Operation *outermostLoop = nullptr;
  for (; !isa<KernelOp, PartitionOp>(owner); owner = owner->getParentOp())
    if (isa<LoopLikeOpInterface>(owner) && !owner->hasAttr(attr::unroll))
      outermostLoop = owner;
  auto kernel = dyn_cast<KernelOp>(owner);
  Partition partition = kernel ? Partition{0, kernel.getThreadCount()}
                               : Partition::of(cast<PartitionOp>(owner));
  if (!kernel)
    kernel = owner->getParentOfType<KernelOp>();
  if (partition.size < warpSize)
    return b.when(b.equal(buildRank(b, kernel, partition), b.number(0)), body);
  Value isInFirstWarp;
  if (partition.size > warpSize) {
    OpBuilder::InsertionGuard guard(b);
    // ptxas keeps nothing in uniform registers in a loop with a branch that may
    // part a warp. It knows that lanes agree on what they read from lane 0.
    bool isBroadcast = outermostLoop && partition.size % warpSize == 0;
    if (isBroadcast)
      b.setInsertionPoint(outermostLoop);
    Value rank = buildRank(b, kernel, partition);
    if (isBroadcast) {
      Value warp = ShuffleOp::create(b, ShuffleKind::Index,
                                     b.div(rank, b.number(warpSize)), b.i32(0),
                                     warpSize, b.i32(-1));
      isInFirstWarp =
          b.named(b.equal(b.named(warp, "warp"), b.number(0)), "is_first_warp");
    } else {
      isInFirstWarp = b.less(rank, b.number(warpSize));
    }
  }
  b.when(isInFirstWarp,
         [&] { b.when(b.named(ElectOp::create(b), "is_elected"), body); });
}
