//===- Synchronization.cpp - Barriers and fences --------------------------===//

#include "Instructions/InstructionSet.h"
#include "Machine/Block.h"

namespace tile::sim {

static Action warpBarrier(Decoder &in) {
  in.expectOneOf("sync");
  in.onMeeting([](Warp &warp, LaneMask lanes, LaneMask group) {
    if (lanes & laneBit(firstLane(group)))
      warp.ordering.acquire(group, warp.ordering.release(group));
  });
  return [members = in.source(0, types::b32)](Warp &warp, LaneMask lanes) {
    warp.meet(lanes, warp[members]);
  };
}

/// Decodes the operation and destination of `bar.red`.
static void decodeReduction(Decoder &in, Barriers::Arrival &arrival) {
  std::string_view name = in.expectOneOf("popc and or");
  arrival.outcome = in.destination(0, in.type(name == "popc" ? "u32" : "pred"));
  if (name == "popc")
    arrival.reduce = [](unsigned yes, unsigned) -> uint64_t { return yes; };
  else if (name == "and")
    arrival.reduce = [](unsigned yes, unsigned all) -> uint64_t {
      return yes == all;
    };
  else
    arrival.reduce = [](unsigned yes, unsigned) -> uint64_t {
      return yes != 0;
    };
}

/// The value of an operand on which all of `lanes` must agree.
static uint32_t uniformValue(Warp &warp, LaneMask lanes, Slot slot) {
  uint32_t value = warp[slot][firstLane(lanes)];
  for (unsigned lane : EachLane{lanes})
    if (uint32_t(warp[slot][lane]) != value)
      warp.fail(Result::IllegalInstruction, lanes, "divergent barrier",
                "the lanes name different barriers or thread counts");
  return value;
}

/// `bar` is `barrier.aligned`.
template <bool alwaysAligned>
static Action barrier(Decoder &in) {
  in.mayTransfer();
  if (alwaysAligned && in.accept("warp"))
    return warpBarrier(in);
  if (!alwaysAligned && in.accept("cluster"))
    return decodeClusterBarrier(in);

  in.accept("cta");
  std::string_view kind = in.expectOneOf("sync arrive red");
  Barriers::Arrival common{};
  common.aligned = alwaysAligned || in.accept("aligned");
  common.waits = kind != "arrive";
  bool reduces = kind == "red";
  if (reduces)
    decodeReduction(in, common);

  unsigned next = reduces;
  Slot id = in.source(next++, types::u32);
  bool counted = !common.waits || in.operandCount() > next + reduces;
  Slot threads =
      counted ? in.source(next++, types::u32) : in.linker.constantSlot(0);
  std::optional<Predicate> vote;
  if (reduces)
    vote = in.predicate(next);

  return [=](Warp &warp, LaneMask lanes) {
    Barriers::Arrival arrival = common;
    arrival.warp = &warp;
    arrival.lanes = lanes;
    arrival.pc = warp.pc();
    arrival.threads = uniformValue(warp, lanes, threads);
    arrival.votes = vote ? warp.whereTrue(*vote) & lanes : 0;
    uint32_t number = uniformValue(warp, lanes, id);
    if (number >= limits::barriers)
      warp.fail(Result::IllegalInstruction, lanes, "invalid barrier",
                format("a block has barriers 0 to %u, not %u",
                       limits::barriers - 1, number));
    if (arrival.threads % warpSize != 0 || (!arrival.waits && !arrival.threads))
      warp.fail(Result::IllegalInstruction, lanes, "invalid barrier",
                format("%u threads are not a whole number of warps",
                       arrival.threads));
    warp.block.barriers.arrive(number, arrival);
  };
}

static Action fenceAt(std::string_view scope, std::string_view order = "") {
  return [acquires = order != "release", releases = order != "acquire",
          blockScoped = scope == "cta"](Warp &warp, LaneMask lanes) {
    if (acquires)
      warp.ordering.fenceToAcquire(lanes);
    if (releases)
      warp.ordering.fenceToRelease(lanes, blockScoped);
  };
}

/// `fence.proxy.async`. Without a state space it covers them all.
static Action fenceAsyncProxy(Decoder &in, std::string_view proxies) {
  in.expectOneOf("proxy");
  Space space = Space::Shared;
  if (proxies == "async::generic") {
    in.expectOneOf(in.expectOneOf("acquire release") == "acquire"
                       ? "sync_restrict::shared::cluster"
                       : "sync_restrict::shared::cta");
    in.expectOneOf("cluster");
  } else if (!in.accept("shared::cta") && !in.accept("shared::cluster")) {
    space = in.space("global");
  }
  return [=](Warp &warp, LaneMask lanes) {
    warp.ordering.fenceAsyncProxy(lanes, space);
  };
}

void defineSynchronization(InstructionSet &set) {
  set.define("bar", barrier<true>);
  set.define("barrier", barrier<false>);
  set.define("membar",
             [](Decoder &in) { return fenceAt(in.expectOneOf("cta gl sys")); });
  set.define("fence", [](Decoder &in) {
    if (std::string_view proxies = in.acceptOneOf("async async::generic");
        !proxies.empty())
      return fenceAsyncProxy(in, proxies);
    if (in.accept("mbarrier_init"))
      return decodeInitializationFence(in);
    std::string_view order = in.acceptOneOf("sc acq_rel acquire release");
    return fenceAt(in.expectOneOf(scopes), order);
  });
  set.define("pmevent", [](Decoder &in) -> Action {
    in.immediate(0);
    return [](Warp &, LaneMask) {};
  });
  set.define("nanosleep", [](Decoder &in) -> Action {
    in.source(0, in.type("u32"));
    return [](Warp &, LaneMask) {};
  });
}

} // namespace tile::sim
