//===- AsyncCopy.cpp - cp.async and its groups ----------------------------===//

#include "Instructions/InstructionSet.h"
#include "Machine/MemoryAccess.h"

namespace tile::sim {

static Action beginCopy(Decoder &in) {
  bool anySize =
      in.expectOneOf("ca cg commit_group wait_group wait_all") == "ca";
  in.expectOneOf("shared shared::cta");
  in.expectOneOf("global");
  in.acceptOneOf("L2::64B L2::128B L2::256B");
  Address to = in.address(0, Space::Shared),
          from = in.address(1, Space::Global);
  uint64_t bytes = in.immediate(2);
  if (bytes != 16 && !(anySize && (bytes == 4 || bytes == 8)))
    in.refuse(format("cannot copy %lu bytes", bytes));

  // A further operand says how many bytes to read, or whether to read none.
  // The rest of the destination is filled with zeros.
  Slot wanted = in.linker.constantSlot(bytes);
  std::optional<Predicate> ignoresSource;
  unsigned next = 3;
  bool hasPolicy = in.accept("L2::cache_hint");
  if (in.operandCount() > next + hasPolicy) {
    if (in.isPredicate(next))
      ignoresSource = in.predicate(next++);
    else
      wanted = in.source(next++, types::u32);
  }
  if (hasPolicy)
    in.source(next, types::u64);

  return [=](Warp &warp, LaneMask lanes) {
    MemoryAccess source(warp, Space::Global, bytes),
        target(warp, Space::Shared, bytes);
    LaneMask ignored = ignoresSource ? warp.whereTrue(*ignoresSource) : 0;
    for (unsigned lane : EachLane{lanes}) {
      uint32_t count = ignored & laneBit(lane) ? 0 : warp[wanted][lane];
      if (count > bytes)
        warp.fail(Result::IllegalInstruction, laneBit(lane),
                  "wrong source size",
                  format("%u bytes for a copy of %lu", count, bytes));
      uint8_t data[MemoryAccess::widest] = {};
      if (count)
        source.loadPrefix(lane, warp.evaluate(from, lane), data, count);
      target.beginCopy(lane, warp.evaluate(to, lane), data);
    }
  };
}

static void commit(Warp &warp, LaneMask lanes) {
  for (unsigned lane : EachLane{lanes})
    ++warp.committedGroups[lane];
}

/// Finishes the copies that `lanes` committed, but for their `spared` latest
/// groups. A copy finishes only here, as late as a GPU may finish it.
static void wait(Warp &warp, LaneMask lanes, uint32_t spared) {
  size_t kept = 0;
  for (const Warp::PendingCopy &copy : warp.pendingCopies) {
    if ((lanes & laneBit(copy.lane)) &&
        copy.group + spared < warp.committedGroups[copy.lane])
      MemoryAccess::finishCopy(warp, copy,
                               warp.ordering.now(laneBit(copy.lane)));
    else
      warp.pendingCopies[kept++] = copy;
  }
  warp.pendingCopies.resize(kept);

  Warp::TrackedCopies &tracked = warp.trackedCopies;
  for (unsigned lane : EachLane{tracked.agent ? lanes : 0}) {
    std::map<uint64_t, uint32_t> &ends = tracked.groupEnds[lane];
    for (; !ends.empty() &&
           ends.begin()->first + spared < warp.committedGroups[lane];
         ends.erase(ends.begin()))
      warp.ordering.acquire(laneBit(lane), Clock({tracked.agent, laneBit(lane),
                                                  ends.begin()->second}));
  }
}

static Action copy(Decoder &in) {
  in.expectOneOf("async");
  if (in.accept("bulk"))
    return decodeBulkCopy(in);
  if (in.accept("mbarrier"))
    return decodeArrivalOfCopies(in);
  if (in.accept("commit_group"))
    return commit;
  if (in.accept("wait_group"))
    return [spared = in.immediate(0)](Warp &warp, LaneMask lanes) {
      wait(warp, lanes, spared);
    };
  if (in.accept("wait_all"))
    return [](Warp &warp, LaneMask lanes) {
      commit(warp, lanes);
      wait(warp, lanes, 0);
    };
  return beginCopy(in);
}

void defineAsyncCopies(InstructionSet &set) { set.define("cp", copy); }

} // namespace tile::sim
