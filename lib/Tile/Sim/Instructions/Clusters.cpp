//===- Clusters.cpp - barrier.cluster, mapa and getctarank ----------------===//

#include "Instructions/InstructionSet.h"
#include "Machine/Cluster.h"

namespace tile::sim {

Action decodeClusterBarrier(Decoder &in) {
  if (in.accept("aligned"))
    in.gatherWarp();
  if (in.expectOneOf("arrive wait") == "wait") {
    in.accept("acquire");
    return [](Warp &warp, LaneMask lanes) {
      warp.block.cluster.wait(warp, lanes);
    };
  }
  return [releases = in.acceptOneOf("release relaxed") !=
                     "relaxed"](Warp &warp, LaneMask lanes) {
    warp.block.cluster.arrive(warp, lanes, releases);
  };
}

/// Where the addresses that an instruction takes begin.
static uint64_t decodeWindow(Decoder &in) {
  return in.accept("shared::cluster") ? 0 : windows::shared;
}

static Action mapAddress(Decoder &in) {
  uint64_t window = decodeWindow(in);
  Type type = in.type(window ? "u64" : "u32 u64");
  return [=, to = in.destination(0, type), from = in.source(1, type),
          ranks = in.source(2, types::u32)](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      uint64_t address = type.extend(warp[from][lane]) - window;
      uint32_t rank = warp[ranks][lane];
      if (address >= windows::bytes)
        warp.fail(Result::IllegalAddress, laneBit(lane), "invalid address",
                  "it is not in shared memory");
      if (remote::contains(address))
        address = remote::offsetOf(address);
      // A rank that does not exist is an error only if the address is used.
      if (rank != warp.block.rank) {
        warp.kernel.leaveMirror(address);
        address = remote::at(std::min(rank, remote::ranks - 1), address);
      }
      warp[to][lane] = window + address;
    }
  };
}

static Action rankOfAddress(Decoder &in) {
  Type type = in.type(decodeWindow(in) ? "u64" : "u32 u64");
  return [to = in.destination(0, types::u32),
          from = in.source(1, type)](Warp &warp, LaneMask lanes) {
    for (unsigned lane : EachLane{lanes}) {
      uint32_t address = warp[from][lane];
      warp[to][lane] =
          remote::contains(address) ? remote::rankOf(address) : warp.block.rank;
    }
  };
}

void defineClusterOperations(InstructionSet &set) {
  set.define("mapa", mapAddress);
  set.define("getctarank", rankOfAddress);
}

} // namespace tile::sim
