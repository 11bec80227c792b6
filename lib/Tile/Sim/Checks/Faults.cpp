//===- Faults.cpp - Reports what the memory checks find -------------------===//

#include "Checks/Faults.h"

#include "Machine/Block.h"

namespace tile::sim {

static void warnOnce(const Warp &warp, const Message &message) {
  if (!warp.launch.hasWarned(warp.pc()))
    warp.launch.warn(warp.pc(), message());
}

void reportRace(const Warp &warp, Block *owner, const Message &message) {
  if (warp.launch.options.races == TileSimWarn)
    return warnOnce(warp, message);
  if (owner)
    owner->uninitializedRead.reset();
  throw Error{Result::LaunchFailed, message()};
}

void reportUninitialized(const Warp &warp, Block &owner,
                         const Message &message) {
  TileSimSeverity severity = warp.launch.options.uninitialized;
  if (severity == TileSimWarn)
    warnOnce(warp, message);
  if (severity == TileSimFail && !owner.uninitializedRead)
    owner.uninitializedRead = Error{Result::LaunchFailed, message()};
}

void failOnPendingCopy(const Warp &warp, LaneMask lanes, Block &owner,
                       uint64_t address, unsigned count,
                       const std::string &access) {
  std::string culprit;
  for (const Warp &other : owner.warps)
    for (const Warp::PendingCopy &copy : other.pendingCopies)
      if (copy.address < address + count && address < copy.address + copy.bytes)
        culprit =
            "\n  " + warp.kernel.locate(copy.pc) + ": the copy, by " +
            warp.launch.describeThreads(other.ordering.now(laneBit(copy.lane)));
  owner.uninitializedRead.reset();
  warp.fail(Result::LaunchFailed, lanes,
            "asynchronous copy used before its wait", access + culprit);
}

std::string describeUnordered(const Warp &warp,
                              const RaceDetector::Event &other) {
  return "\n  " + warp.kernel.locate(other.pc) +
         (Agent::owns(other.moment) ? ": no wait orders it after this "
                                    : ": no barrier orders it with this ") +
         (other.writes ? "write" : "read") + " by " +
         warp.launch.describeThreads(other.moment);
}

std::string describeUnfenced(const Warp &warp,
                             const RaceDetector::Event &write) {
  return "\n  " + warp.kernel.locate(write.pc) +
         ": no fence.proxy.async lies between it and this write by " +
         warp.launch.describeThreads(write.moment);
}

} // namespace tile::sim
