//===- MemoryBarrier.cpp - mbarrier and its fence -------------------------===//

#include "Instructions/InstructionSet.h"
#include "Machine/Cluster.h"
#include "Machine/MemoryAccess.h"

namespace tile::sim {

namespace {

/// The operand that names a barrier.
struct BarrierOperand {
  Space space;
  Address address;

  BarrierOperand(Decoder &in, unsigned index, bool mayBeRemote)
      : space(in.space(mayBeRemote ? "shared shared::cta shared::cluster"
                                   : "shared shared::cta")),
        address(in.address(index, space)) {
    in.type("b64");
    in.mayTransfer();
  }

  /// Calls `visit(barrier, lanes)` for each barrier that some of `lanes` name.
  template <typename Visit>
  void forEach(Warp &warp, LaneMask lanes, Visit visit) const {
    while (lanes) {
      uint64_t at = warp.evaluate(address, firstLane(lanes));
      LaneMask group = 0;
      for (unsigned lane : EachLane{lanes})
        group |= warp.evaluate(address, lane) == at ? laneBit(lane) : 0;
      lanes &= ~group;
      if (MemoryBarrier *barrier = MemoryBarriers::find(warp, group, space, at))
        visit(*barrier, group);
    }
  }
};

} // namespace

/// The state that an arrival returns holds the phase, and above it the
/// arrivals that were pending.
constexpr unsigned pendingShift = 32;

/// Returns whether the operation has the `ordered` semantics, its default.
/// Scopes are not told apart: CUTLASS arrives at another block's barrier with
/// the default, `.cta`.
static bool decodeOrder(Decoder &in, std::string_view ordered) {
  in.acceptOneOf("cta cluster");
  return in.accept(ordered) || !in.accept("relaxed");
}

static uint64_t sumOver(Warp &warp, LaneMask lanes, Slot slot) {
  uint64_t sum = 0;
  for (unsigned lane : EachLane{lanes})
    sum += uint32_t(warp[slot][lane]);
  return sum;
}

static Action initialize(Decoder &in) {
  return [at = BarrierOperand(in, 0, /*mayBeRemote=*/false),
          count = in.source(1, types::u32)](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes})
      MemoryBarriers::initialize(warp, lane, at.space,
                                 warp.evaluate(at.address, lane),
                                 warp[count][lane]);
  };
}

static Action invalidate(Decoder &in) {
  return [at = BarrierOperand(in, 0, /*mayBeRemote=*/false)](Warp &warp,
                                                             LaneMask lanes) {
    for (unsigned lane : EachLane{lanes})
      MemoryBarriers::invalidate(warp, lane, at.space,
                                 warp.evaluate(at.address, lane));
  };
}

static Action arrive(Decoder &in, bool drops) {
  bool expects = in.accept("expect_tx");
  bool mustNotComplete = !expects && in.accept("noComplete");
  bool releases = decodeOrder(in, "release");
  BarrierOperand at(in, 1, /*mayBeRemote=*/true);
  Slot state = in.destination(0, types::u64);
  if (at.space == Space::SharedCluster && state != Linker::sinkSlot)
    in.refuse("returns no state, so its first operand must be '_'");
  Slot one = in.linker.constantSlot(1);
  Slot amount = expects || mustNotComplete || in.operandCount() > 2
                    ? in.source(2, types::u32)
                    : one;

  return [=](Warp &warp, LaneMask all) {
    warp.block.cluster.hasRelaxedPhases |= !releases;
    at.forEach(warp, all, [&](MemoryBarrier &barrier, LaneMask lanes) {
      uint64_t count = sumOver(warp, lanes, expects ? one : amount);
      uint64_t phase = barrier.phase(), pending = barrier.pendingArrivals();
      if (count == 0 || (mustNotComplete && count >= pending))
        warp.fail(Result::IllegalInstruction, lanes, "invalid arrival",
                  format("a count of %lu", count) + barrier.describeLack());
      if (expects)
        barrier.expectBytes(warp, lanes, sumOver(warp, lanes, amount),
                            /*arrives=*/true);
      if (drops)
        barrier.addExpected(-int64_t(count));
      barrier.arrive(warp, lanes, count,
                     releases ? warp.ordering.release(lanes)
                              : warp.ordering.fenced(lanes));
      for (unsigned lane : EachLane{lanes}) {
        uint32_t own = warp[expects ? one : amount][lane];
        warp[state][lane] = phase | pending << pendingShift;
        pending -= own;
      }
    });
  };
}

static Action changeBytes(Decoder &in, bool expects) {
  in.accept("relaxed");
  in.acceptOneOf("cta cluster");
  return [=, at = BarrierOperand(in, 0, /*mayBeRemote=*/true),
          amount = in.source(1, types::u32)](Warp &warp, LaneMask all) {
    at.forEach(warp, all, [&](MemoryBarrier &barrier, LaneMask lanes) {
      uint64_t bytes = sumOver(warp, lanes, amount);
      if (expects)
        barrier.expectBytes(warp, lanes, bytes, /*arrives=*/false);
      else
        barrier.deliverBytes(warp, lanes, bytes, warp.ordering.fenced(lanes));
    });
  };
}

static Action wait(Decoder &in, bool mayHaveTimeLimit) {
  bool byParity = in.accept("parity"), acquires = decodeOrder(in, "acquire");
  BarrierOperand at(in, 1, /*mayBeRemote=*/false);
  Slot outcome = in.destination(0, types::pred);
  Slot wanted = in.source(2, byParity ? types::u32 : types::u64);
  if (mayHaveTimeLimit && in.operandCount() > 3)
    in.source(3, types::u32);

  return [=](Warp &warp, LaneMask all) {
    warp.block.cluster.hasRelaxedPhases |= !acquires;
    at.forEach(warp, all, [&](MemoryBarrier &barrier, LaneMask lanes) {
      LaneMask present = 0;
      for (unsigned lane : EachLane{lanes}) {
        uint32_t phase = warp[wanted][lane], age = barrier.phase() - phase;
        if (!byParity && age > 1)
          warp.fail(Result::LaunchFailed, laneBit(lane), "waiter is lapped",
                    format("its state is of phase %u", phase) +
                        barrier.describeLack());
        present |= age % 2 == 0 ? laneBit(lane) : 0;
      }
      if (present)
        barrier.wait({&warp, present, outcome, acquires}, true);
      if (LaneMask past = lanes & ~present)
        barrier.wait({&warp, past, outcome, acquires}, false);
    });
  };
}

static Action memoryBarrier(Decoder &in) {
  // The operation is named first, and `expect_tx` may follow an arrival.
  std::string_view name =
      in.expectOneOf("init inval arrive arrive_drop expect_tx complete_tx "
                     "test_wait try_wait pending_count");
  if (name == "init")
    return initialize(in);
  if (name == "inval")
    return invalidate(in);
  if (name == "arrive" || name == "arrive_drop")
    return arrive(in, name == "arrive_drop");
  if (name == "expect_tx" || name == "complete_tx")
    return changeBytes(in, name == "expect_tx");
  if (name == "pending_count")
    return lanewise(in, types::u32, {in.type("b64")},
                    [](uint64_t state) { return state >> pendingShift; });
  return wait(in, name == "try_wait");
}

Action decodeArrivalOfCopies(Decoder &in) {
  in.expectOneOf("arrive");
  bool counts = in.accept("noinc");
  return [=, at = BarrierOperand(in, 0, /*mayBeRemote=*/false)](Warp &warp,
                                                                LaneMask all) {
    at.forEach(warp, all, [&](MemoryBarrier &barrier, LaneMask lanes) {
      Clock released = warp.ordering.release(lanes);
      released.join(MemoryAccess::trackCopies(warp, lanes));
      if (!counts)
        barrier.addPending(countLanes(lanes));
      barrier.arrive(warp, lanes, countLanes(lanes), released);
    });
  };
}

Action decodeInitializationFence(Decoder &in) {
  in.expectOneOf("release");
  in.expectOneOf("cluster");
  return [](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes})
      warp.ordering.fenceToReleaseOnly(
          lane, warp.block.memoryBarriers.initializationsKnownTo(warp, lane));
  };
}

void defineMemoryBarriers(InstructionSet &set) {
  set.define("mbarrier", memoryBarrier);
}

} // namespace tile::sim
