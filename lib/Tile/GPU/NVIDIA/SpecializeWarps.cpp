//===- SpecializeWarps.cpp - Give rings a producer of their own -----------===//
//
// Before:                      After:
//   %ring = ring %a              %ring = ring %a
//   for k                        tile.partition warps(8 to 12) role("producer")
//     %free = ring_acquire         set_registers 40
//     bulk_copy to a[free]         in one thread, for k
//     ring_commit                    %free = ring_acquire
//     %stage = ring_wait             bulk_copy to a[free]
//     use a[stage]                   ring_commit
//     ring_release               tile.partition warps(0 to 8) role("consumer")
//                                  set_registers 232 increase
//                                  for k
//                                    %stage = ring_wait
//                                    use a[stage]
//                                    ring_release
//
// The rings move to the kernel's start, so that one inside an outer loop goes
// on from trip to trip. `Tile/IR/Roles.h` describes the result. A ring that is
// declined stays as it is, in the consumer if there is one.
//
// Runs after --tile-gpu-plan-pipelines.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/SpecializeWarps.h"
#include "Memory/AllocateShared.h"
#include "NVIDIA/MBarriers.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/RegisterBudget.h"
#include "Pipeline/ProducerSlice.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Recompute.h"
#include "Tile/Utils/Remarks.h"
#include "Tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SPECIALIZEWARPS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void decline(Location loc, const Twine &reason) {
  reportMissed(withoutName(loc), "warps",
               "no producer warp makes this loop's bulk copies: " + reason);
}

static RingOp getRing(BulkFill fill) {
  return fill.acquire.getRing().getDefiningOp<RingOp>();
}

/// Whether each stage that `fill` fills is emptied in the same run of its
/// block. Then the ring is empty wherever it is made, and can be made once.
static bool isEmptiedAtOnce(BulkFill fill) {
  SmallVector<Operation *> steps(getRing(fill)->getUsers());
  if (steps.size() != 4 || llvm::any_of(steps, [&](Operation *step) {
        return step->getBlock() != fill.commit->getBlock();
      }))
    return false;
  llvm::sort(steps, std::mem_fn(&Operation::isBeforeInBlock));
  return steps[0] == fill.acquire && isa<RingWaitOp>(steps[2]) &&
         isa<RingReleaseOp>(steps[3]);
}

/// The fills of the rings that are as planning leaves them.
static SmallVector<BulkFill> findFills(KernelOp kernel) {
  SmallVector<BulkFill> fills;
  kernel.walk([&](RingAcquireOp acquire) {
    std::optional<BulkFill> fill = BulkFill::find(acquire);
    if (fill && isEmptiedAtOnce(*fill) &&
        llvm::all_of(getRing(*fill).getTiles(),
                     [](Value tile) { return tile.getDefiningOp<AllocOp>(); }))
      fills.push_back(*fill);
  });
  return fills;
}

/// Whether the author orders threads in a way that a producer would not keep
/// to. A barrier that completes in its own statement orders only the consumer.
static bool hasSignals(KernelOp kernel) {
  return contains(kernel,
                  [](Operation *op) {
                    Synchronization sync = getSynchronization(op);
                    return sync.peers == Peers::Grid ||
                           (sync.peers == Peers::Chosen && !isa<BarrierOp>(op));
                  }) ||
         !findWaitLoops(kernel).empty() || !Signals(kernel).empty();
}

/// With the memory barriers that the lowerings of bulk copies will add.
static int64_t estimateSharedBytes(KernelOp kernel) {
  int64_t bytes = countSharedBytes(kernel);
  auto addBarriers = [&](int64_t count) {
    bytes +=
        static_cast<int64_t>(llvm::alignTo(count * mbarrierBytes, lineBytes));
  };
  kernel.walk([&](Operation *op) {
    if (auto ring = dyn_cast<RingOp>(op))
      addBarriers(2 * ring.getStages());
    if (auto copy = dyn_cast<BulkCopyOp>(op); copy && !isInProducer(copy))
      addBarriers(1);
  });
  return bytes;
}

namespace {

class Specializer {
public:
  Specializer(KernelOp kernel, ArrayRef<BulkFill> fills)
      : kernel(kernel), fills(fills), target(TargetAttr::lookup(kernel)),
        warps(kernel.getThreadCount() / warpSize) {}

  /// Fails, with the reason, if the roles would not fit a multiprocessor or
  /// would slow it down. The kernel is then half rewritten.
  std::optional<std::string> run(const ProducerSlice &slice);

  /// What a run that succeeded has done, for a remark.
  std::string choice;

private:
  void split(const ProducerSlice &slice);
  void apply(const RegisterBudget &budget);

  KernelOp kernel;
  ArrayRef<BulkFill> fills;
  TargetAttr target;
  int64_t warps;
  PartitionOp producer;
  PartitionOp consumer;
};

} // namespace

/// Makes the two roles, with a producer of one warp.
void Specializer::split(const ProducerSlice &slice) {
  KernelBuilder b(kernel);
  kernel->setAttr(attr::extraWarps, b.getI32IntegerAttr(1));
  Block *body = kernel.getBody();
  b.setInsertionPointToStart(body);
  producer = buildPartition(b, {warps * warpSize, warpSize});
  producer.setRole("producer");
  consumer = buildPartition(b, {0, warps * warpSize});
  consumer.setRole("consumer");

  b.setInsertionPointToStart(producer.getBody());
  b.when(b.named(ElectOp::create(b), "is_elected"), [&] {
    IRMapping mapping;
    slice.clone(b, body, mapping);
  });
  consumer.getBody()->getOperations().splice(
      consumer.getBody()->begin(), body->getOperations(),
      ++consumer->getIterator(), body->end());

  for (BulkFill fill : fills) {
    RingOp ring = getRing(fill);
    for (Value tile : ring.getTiles())
      tile.getDefiningOp()->moveBefore(producer);
    ring->moveBefore(producer);
    for (BulkCopyOp copy : fill.copies)
      copy.erase();
    fill.acquire.replaceAllUsesWith(KernelBuilder(fill.acquire).i32(0));
    fill.acquire.erase();
    fill.commit.erase();
  }
  eraseDeadOps(kernel);
}

void Specializer::apply(const RegisterBudget &budget) {
  KernelBuilder b(producer);
  if (budget.blocks > 1)
    kernel->setAttr(attr::minBlocks,
                    b.getI32IntegerAttr(static_cast<int32_t>(budget.blocks)));
  if (!budget.handsOver())
    return;
  kernel->setAttr(attr::extraWarps,
                  b.getI32IntegerAttr(static_cast<int32_t>(budget.extraWarps)));
  PartitionOp group =
      buildPartition(b, {warps * warpSize, budget.extraWarps * warpSize});
  group.setRoleAttr(producer.getRoleAttr());
  producer.removeRoleAttr();
  producer->moveBefore(group.getBody()->getTerminator());
  b.setInsertionPoint(producer);
  SetRegistersOp::create(b, budget.producer, /*increase=*/false);
  b.setInsertionPointToStart(consumer.getBody());
  SetRegistersOp::create(b, budget.consumer, /*increase=*/true);
}

std::optional<std::string> Specializer::run(const ProducerSlice &slice) {
  RegisterNeed need = RegisterNeed::estimate(kernel);
  int64_t blocks = countResidentBlocks(target, warps, need.ample,
                                       estimateSharedBytes(kernel));
  split(slice);

  int64_t bytes = estimateSharedBytes(kernel);
  if (bytes > getArchitecture(target).getSharedLimit())
    return "its stages would be filled from the kernel's start, and the "
           "kernel would need about " +
           std::to_string(bytes) + " bytes of shared memory";
  std::optional<RegisterBudget> budget =
      RegisterBudget::choose(target, warps * warpSize, need, bytes);
  if (!budget)
    return "the block has no room for more threads";
  if (budget->consumer < std::min(need.least, getLaunchRegisters(warps)))
    return "each thread needs about " + std::to_string(need.least) +
           " registers, and would have " + std::to_string(budget->consumer);
  if (blocks > 1 && budget->blocks == 1)
    return "a multiprocessor would hold one block instead of " +
           std::to_string(blocks);

  apply(*budget);
  choice = "a producer warp makes this kernel's pipelined copies";
  if (budget->handsOver())
    choice = "a producer warpgroup makes this kernel's pipelined copies; it "
             "keeps " +
             std::to_string(budget->producer) +
             " registers a thread, and the kernel's own threads get " +
             std::to_string(budget->consumer);
  return std::nullopt;
}

static SmallVector<Access> getWrites(KernelOp kernel) {
  return llvm::filter_to_vector(getAccesses(kernel),
                                std::mem_fn(&Access::writes));
}

bool tile::wouldSpecialize(KernelOp kernel) {
  auto trial = cast<KernelOp>(OpBuilder(kernel).clone(*kernel));
  SmallVector<BulkFill> fills = findFills(trial);
  SmallVector<Access> writes = getWrites(trial);
  ProducerSlice slice(trial, writes);
  bool succeeds =
      !fills.empty() && getExtraWarps(trial) == 0 &&
      trial.getThreadCount() % warpSize == 0 && !hasSignals(trial) &&
      llvm::none_of(
          fills, [&](BulkFill &fill) { return slice.add(fill).has_value(); }) &&
      !Specializer(trial, fills).run(slice);
  trial.erase();
  return succeeds;
}

static void specialize(KernelOp kernel) {
  SmallVector<BulkFill> fills = findFills(kernel);
  if (fills.empty() || getExtraWarps(kernel) != 0)
    return;
  Location loop = fills.front().acquire.getLoc();
  if (kernel.getThreadCount() % warpSize != 0)
    return decline(loop, "the block's threads are not whole warps");
  if (hasSignals(kernel))
    return decline(loop, "the kernel's threads signal or wait for others");
  if (contains(kernel, llvm::IsaPred<ExternOp>))
    return decline(loop, "foreign code may count on the block's threads");

  SmallVector<Access> writes = getWrites(kernel);
  ProducerSlice slice(kernel, writes);
  SmallVector<BulkFill> accepted;
  for (BulkFill &fill : fills) {
    if (std::optional<std::string> obstacle = slice.add(fill))
      decline(fill.acquire.getLoc(), *obstacle);
    else
      accepted.push_back(fill);
  }
  if (accepted.empty())
    return;

  // What the roles need is known once they are made.
  Operation *original = OpBuilder(kernel).clone(*kernel);
  Specializer specializer(kernel, accepted);
  std::optional<std::string> obstacle = specializer.run(slice);
  if (obstacle)
    decline(loop, *obstacle);
  else
    reportChoice(withoutName(loop), "warps", specializer.choice);
  (obstacle ? kernel.getOperation() : original)->erase();
}

namespace {

struct SpecializeWarpsPass
    : tile::impl::SpecializeWarpsBase<SpecializeWarpsPass> {
  void runOnOperation() override {
    if (TargetAttr::lookup(getOperation()).hasFeature(feature::specialize))
      llvm::for_each(collect<KernelOp>(getOperation()), specialize);
  }
};

} // namespace
