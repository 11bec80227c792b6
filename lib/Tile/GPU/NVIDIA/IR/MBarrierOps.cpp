//===- MBarrierOps.cpp - Memory barriers and warp roles -------------------===//

#include "MBarrierOps.h"
#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::ptx;

constexpr unsigned hopper = 90;

//===----------------------------------------------------------------------===//
// Memory barriers
//===----------------------------------------------------------------------===//

static LogicalResult verifyBarriers(Operation *op, MemRefType type) {
  if (getScope(type) == Scope::Shared && type.getRank() == 1 &&
      type.getElementType().isSignlessInteger(64))
    return success();
  return op->emitOpError("expects a shared tile of i64 with one dimension, "
                         "but got ")
         << type;
}

LogicalResult MBarrierInitOp::verify() {
  return verifyBarriers(*this, getBarriers().getType());
}

LogicalResult MBarrierExpectOp::verify() {
  return verifyBarriers(*this, getBarriers().getType());
}

LogicalResult MBarrierArriveOp::verify() {
  return verifyBarriers(*this, getBarriers().getType());
}

LogicalResult MBarrierWaitOp::verify() {
  return verifyBarriers(*this, getBarriers().getType());
}

/// Threads wait for others or let them go on, without meeting. The peers are
/// not `Chosen`: the lowering that makes these ops proves that they complete,
/// so they are no handoff of the author's.
static Synchronization handOver() {
  return {Peers::Block, /*isRendezvous=*/false, /*ordersMemory=*/true};
}

Synchronization MBarrierInitOp::getSynchronization() {
  return Synchronization::fence();
}

Synchronization MBarrierInitFenceOp::getSynchronization() {
  return Synchronization::fence();
}

Synchronization MBarrierExpectOp::getSynchronization() {
  return Synchronization::fence();
}

Synchronization MBarrierArriveOp::getSynchronization() { return handOver(); }

Synchronization MBarrierWaitOp::getSynchronization() { return handOver(); }

/// An instruction whose `$barrier` is that of `op`. All are inline PTX:
/// upstream's ops for waiting and for expecting bytes are too, but without the
/// clobber that keeps accesses on their side.
template <typename Op>
static Instruction onBarrier(Op op, StringRef name, StringRef text) {
  return Instruction(name, text)
      .add("barrier", Address{op.getBarriers(), op.getIndex(), Space::Shared});
}

std::optional<Instruction> MBarrierInitOp::getInstruction() {
  return onBarrier(*this, "mbarrier_init",
                   "mbarrier.init.shared::cta.b64 [$barrier], $arrivals;")
      .add("arrivals", Immediate{static_cast<int32_t>(getArrivals())});
}

std::optional<Instruction> MBarrierInitFenceOp::getInstruction() {
  return Instruction("mbarrier_init_fence",
                     "fence.mbarrier_init.release.cluster;")
      .withNVVM([](ImplicitLocOpBuilder &b, ValueRange) {
        NVVM::FenceMbarrierInitOp::create(b);
        return Value();
      })
      .since(hopper);
}

std::optional<Instruction> MBarrierExpectOp::getInstruction() {
  return onBarrier(*this, "mbarrier_expect",
                   "mbarrier.expect_tx.shared::cta.b64 [$barrier], $bytes;")
      .add("bytes", Input{getBytes()})
      .since(hopper);
}

template <typename Op>
static Instruction arrive(Op op) {
  return onBarrier(op, "mbarrier_arrive",
                   "mbarrier.arrive.shared::cta.b64 _, [$barrier];");
}

/// Before sm_90, a thread can only test a phase.
template <typename Op>
static Instruction wait(Op op, bool canSleep) {
  return onBarrier(op, "mbarrier_wait",
                   (Twine("{ .reg .pred done; retry: mbarrier.") +
                    (canSleep ? "try_wait" : "test_wait") +
                    ".parity.shared::cta.b64 done, [$barrier], $parity; "
                    "@!done bra retry; }")
                       .str())
      .add("parity", Input{op.getParity()});
}

std::optional<Instruction> ptx::describe(PhaseArriveOp op) {
  if (!op.getAfterCopies())
    return arrive(op);
  return onBarrier(
      op, "mbarrier_arrive_after_copies",
      "cp.async.mbarrier.arrive.noinc.shared::cta.b64 [$barrier];");
}

std::optional<Instruction> ptx::describe(PhaseWaitOp op) {
  return wait(op, getArchitecture(TargetAttr::lookup(op)).capability >= hopper);
}

std::optional<Instruction> MBarrierArriveOp::getInstruction() {
  if (!getBytes())
    return arrive(*this);
  return onBarrier(
             *this, "mbarrier_arrive_expect",
             "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$barrier], $bytes;")
      .add("bytes", Input{getBytes()})
      .since(hopper);
}

std::optional<Instruction> MBarrierWaitOp::getInstruction() {
  return wait(*this, /*canSleep=*/true).since(hopper);
}

//===----------------------------------------------------------------------===//
// Clusters
//===----------------------------------------------------------------------===//

void ClusterRankOp::inferResultRanges(ArrayRef<ConstantIntRanges>,
                                      SetIntRangeFn setRange) {
  setRange(getResult(), ConstantIntRanges::fromUnsigned(
                            APInt(32, 0), APInt(32, getSize() - 1)));
}

std::optional<Instruction> ClusterRankOp::getInstruction() {
  return Instruction("cluster_rank", "mov.u32 $rank, %cluster_ctarank;")
      .add("rank", Result())
      .withNVVM([](ImplicitLocOpBuilder &b, ValueRange) -> Value {
        return NVVM::ClusterId::create(b, b.getI32Type());
      })
      .onRegistersOnly()
      .since(hopper);
}

Synchronization ClusterSyncOp::getSynchronization() { return handOver(); }

std::optional<Instruction> ClusterSyncOp::getInstruction() {
  return Instruction("cluster_sync",
                     "barrier.cluster.arrive.relaxed; barrier.cluster.wait;")
      .withNVVM([](ImplicitLocOpBuilder &b, ValueRange) {
        NVVM::ClusterArriveRelaxedOp::create(b, /*aligned=*/UnitAttr());
        NVVM::ClusterWaitOp::create(b, /*aligned=*/UnitAttr());
        return Value();
      })
      .since(hopper);
}

LogicalResult ClusterArriveOp::verify() {
  return verifyBarriers(*this, getBarriers().getType());
}

Synchronization ClusterArriveOp::getSynchronization() { return handOver(); }

std::optional<Instruction> ClusterArriveOp::getInstruction() {
  return onBarrier(*this, "mbarrier_arrive_in",
                   "{ .reg .b32 remote; "
                   "mapa.shared::cluster.u32 remote, $barrier, $block; "
                   "mbarrier.arrive.shared::cluster.b64 _, [remote]; }")
      .add("block", Input{getBlock()});
}

//===----------------------------------------------------------------------===//
// Warp roles
//===----------------------------------------------------------------------===//

Synchronization ElectOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

std::optional<Instruction> ElectOp::getInstruction() {
  return Instruction("elect_one", "elect.sync _|$elected, 0xffffffff;")
      .add("elected", Result())
      .withNVVM([](ImplicitLocOpBuilder &b, ValueRange) -> Value {
        return NVVM::ElectSyncOp::create(b, b.getI1Type(), Value());
      })
      .onRegistersOnly()
      .since(hopper);
}

LogicalResult SetRegistersOp::verify() {
  if (getCount() < 24 || getCount() > 256 || getCount() % 8 != 0)
    return emitOpError("expects a multiple of 8 from 24 to 256, but got ")
           << getCountAttr().getInt();
  return success();
}

Synchronization SetRegistersOp::getSynchronization() {
  return Synchronization::fence();
}

std::optional<Instruction> SetRegistersOp::getInstruction() {
  uint32_t count = getCount();
  auto action = getIncrease() ? NVVM::SetMaxRegisterAction::increase
                              : NVVM::SetMaxRegisterAction::decrease;
  return Instruction(stringifyEnum(action) + "_registers_to",
                     Twine("setmaxnreg.") + (getIncrease() ? "inc" : "dec") +
                         ".sync.aligned.u32 $count;")
      .add("count", Immediate{static_cast<int32_t>(count)})
      .withNVVM([=](ImplicitLocOpBuilder &b, ValueRange) {
        NVVM::SetMaxRegisterOp::create(b, count, action);
        return Value();
      })
      .since(hopper);
}
