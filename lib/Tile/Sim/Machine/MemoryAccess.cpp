//===- MemoryAccess.cpp - The checked way to memory -----------------------===//

#include "Machine/MemoryAccess.h"

#include "Checks/Faults.h"
#include "Checks/Profile.h"
#include "Machine/Cluster.h"
#include "Machine/HostMemory.h"

#include <cstring>

namespace tile::sim {

constexpr unsigned wordBytes = 4;

MemoryAccess::~MemoryAccess() {
  if (sharedFootprint.lanes)
    sharedFootprint.countWavefronts(bytes, warp.launch.report);
  if (globalFootprint.lanes)
    globalFootprint.countSectors(bytes, warp.launch.report);
  if (Profile *profile = Profile::current()) {
    profile->count(warp, Space::Shared, bytes, sharedFootprint);
    profile->count(warp, Space::Global, bytes, globalFootprint);
  }
}

//===--- Accesses ---------------------------------------------------------===//

void MemoryAccess::loadMasked(unsigned lane, uint64_t address, void *to,
                              uint32_t mask) {
  Place whole =
      locate(lane, address, 32 - __builtin_clz(mask), /*writes=*/false);
  for (unsigned byte = 0; byte < whole.count; ++byte) {
    if (!(mask >> byte & 1))
      continue;
    Place place = whole;
    place.address += byte;
    place.host += byte;
    place.count = 1;
    checkSharedState(place, /*reads=*/true);
    checkRead(place);
  }
  std::memcpy(to, whole.host, whole.count);
}

void MemoryAccess::loadPrefix(unsigned lane, uint64_t address, void *to,
                              unsigned count) {
  Place place = locate(lane, address, count, /*writes=*/false);
  checkSharedState(place, /*reads=*/true);
  checkRead(place);
  std::memcpy(to, place.host, count);
  if (semantics.strong) {
    observe(place);
    warp.notePoll(laneBit(lane), place.space == Space::Global);
  }
}

void MemoryAccess::store(unsigned lane, uint64_t address, const void *from) {
  Place place = locate(lane, address, bytes, /*writes=*/true);
  checkSharedState(place, /*reads=*/false);
  write(place, from);
  if (place.space == Space::Shared)
    place.owner->shared.markWritten(place.address, bytes);
  if (semantics.strong)
    publish(place, /*replaces=*/true);
}

static bool differInOneByteAtMost(uint64_t a, uint64_t b) {
  return a == b || __builtin_ctzll(a ^ b) / 8 == 7 - __builtin_clzll(a ^ b) / 8;
}

uint64_t MemoryAccess::update(unsigned lane, uint64_t address,
                              const std::function<uint64_t(uint64_t)> &replace,
                              std::optional<uint64_t> expects) {
  Place place = locate(lane, address, bytes, /*writes=*/true);
  if (place.space == Space::Local)
    fail(Result::IllegalAddress, place, "atomic on local memory");

  uint64_t before = 0;
  std::memcpy(&before, place.host, bytes);
  uint64_t after = replace(before) & lowBits(8 * bytes);
  // A byte is stored atomically by swapping the word around it.
  bool mayStoreByte = expects && differInOneByteAtMost(before, after);
  checkSharedState(place, /*reads=*/!mayStoreByte);
  observe(place);
  write(place, &after);
  if (place.space == Space::Shared && expects.value_or(before) == before)
    place.owner->shared.markWritten(place.address, bytes);
  publish(place, /*replaces=*/false);
  if (after == before)
    warp.notePoll(laneBit(lane), place.space == Space::Global);
  return before;
}

void MemoryAccess::updateWords(
    unsigned lane, uint64_t address,
    const std::function<uint32_t(unsigned, uint32_t)> &replace) {
  Place place = locate(lane, address, bytes, /*writes=*/true);
  if (place.space != Space::Global)
    fail(Result::IllegalAddress, place, "vector atomic outside global memory");
  observe(place);
  uint32_t words[widest / sizeof(uint32_t)];
  std::memcpy(words, place.host, bytes);
  for (unsigned i = 0; i < bytes / sizeof *words; ++i)
    words[i] = replace(i, words[i]);
  write(place, words);
  publish(place, /*replaces=*/false);
}

// The data lands at once, which no correct program can tell: touching it early
// is an error, whatever a GPU's timing would have been.
void MemoryAccess::beginCopy(unsigned lane, uint64_t address,
                             const void *from) {
  Place place = locate(lane, address, bytes, /*writes=*/true);
  SharedMemory &shared = warp.block.shared;
  if (SharedMemory::isInFlight(shared.stateOf(place.address, bytes)) &&
      std::memcmp(place.host, from, bytes) != 0)
    failInFlight(place);
  write(place, from);
  shared.beginCopy(place.address, bytes);
  warp.pendingCopies.push_back({lane, warp.pc(), uint32_t(place.address), bytes,
                                warp.committedGroups[lane]});
}

void MemoryAccess::finishCopy(Warp &warp, const Warp::PendingCopy &copy,
                              Moment end) {
  warp.block.shared.endCopy(copy.address, copy.bytes);
  if (warp.launch.options.races == TileSimIgnore)
    return;
  RaceDetector::Event event{end, copy.pc,
                            /*writes=*/true, /*blockScoped=*/false};
  warp.block.races.finishWrite(warp.ordering.now(laneBit(copy.lane)),
                               {event, warp.ordering.clock(copy.lane),
                                /*strong=*/false, copy.address, copy.bytes});
}

Clock MemoryAccess::trackCopies(Warp &warp, LaneMask lanes) {
  Warp::TrackedCopies &tracked = warp.trackedCopies;
  if (!tracked.agent)
    tracked.agent = warp.launch.blocks.add(
        {Agent::TrackedCopies, warp.block.index(), warp.index});
  size_t kept = 0;
  for (const Warp::PendingCopy &copy : warp.pendingCopies) {
    if (!(lanes & laneBit(copy.lane))) {
      warp.pendingCopies[kept++] = copy;
      continue;
    }
    tracked.groupEnds[copy.lane][copy.group] = ++tracked.time;
    finishCopy(warp, copy, {tracked.agent, laneBit(copy.lane), tracked.time});
  }
  warp.pendingCopies.resize(kept);
  return Clock({tracked.agent, lanes, tracked.time});
}

//===--- For memory barriers and bulk copies ------------------------------===//

MemoryAccess::Place MemoryAccess::locateRange(unsigned lane, uint64_t address,
                                              unsigned count, bool writes) {
  Place place = locate(lane, address, count, writes);
  leaveUncounted();
  return place;
}

MemoryAccess::SharedPlace MemoryAccess::findShared(unsigned lane,
                                                   uint64_t address,
                                                   unsigned count,
                                                   bool writes) {
  Place place = locateRange(lane, address, count, writes);
  if (place.space != Space::Shared)
    fail(Result::IllegalAddress, place, "invalid address",
         ", which is not in shared memory");
  return {place.owner, uint32_t(place.address)};
}

void MemoryAccess::touch(unsigned lane, uint64_t address) {
  checkRead(locateRange(lane, address, bytes, /*writes=*/false));
}

const uint8_t *MemoryAccess::readRange(unsigned lane, uint64_t address,
                                       unsigned count) {
  Place place = locateRange(lane, address, count, /*writes=*/false);
  checkRange(place, nullptr);
  return place.host;
}

void MemoryAccess::writeRange(unsigned lane, uint64_t address,
                              const uint8_t *from, unsigned count) {
  Place place = locateRange(lane, address, count, /*writes=*/true);
  checkRange(place, from);
  std::memcpy(place.host, from, count);
}

void MemoryAccess::checkRange(const Place &place, const uint8_t *written) {
  if (!place.races)
    return;
  RaceDetector::Access access = event(place);
  access.needsFence = !written || semantics.strong;
  for (unsigned done = 0; done < place.count; done += access.bytes) {
    access.address = place.address + done;
    access.bytes = RaceDetector::widestAccess;
    while (access.bytes > place.count - done || access.address % access.bytes)
      access.bytes /= 2;
    if (std::optional<RaceDetector::Event> other =
            written
                ? place.races->write(access, place.host + done, written + done)
                : place.races->read(access))
      reportRace(place, *other);
  }
}

//===--- Addresses --------------------------------------------------------===//

MemoryAccess::Place MemoryAccess::locate(unsigned lane, uint64_t address,
                                         unsigned count, bool writes) {
  Place place{lane, writes, space, address, count};
  auto enter = [&](Space inner, uint64_t window) {
    if (address - window >=
        (inner == Space::Param ? windows::parameterBytes : windows::bytes))
      return false;
    place.space = inner;
    place.address -= window;
    return true;
  };
  if (space == Space::Param && !enter(Space::Param, windows::parameters))
    place.space = Space::Local;
  if (space == Space::Generic && !enter(Space::Shared, windows::shared) &&
      !enter(Space::Local, windows::local) &&
      !enter(Space::Param, windows::parameters))
    place.space = Space::Global;
  if (place.space == Space::Shared || place.space == Space::SharedCluster)
    findOwner(place);

  if (address & (bytes - 1))
    fail(Result::MisalignedAddress, place, "misaligned access",
         format(", which is not aligned to %u bytes", bytes));
  place.host = translate(place);
  if (!place.host || (place.tile && !staysInTile(place)))
    fail(Result::IllegalAddress, place, "out-of-bounds access");

  if (place.space == Space::Shared) {
    sharedFootprint.add(lane, place.address);
    place.races = &place.owner->races;
  } else if (place.space == Space::Global) {
    globalFootprint.add(lane, place.address);
    place.races = lastRange->writable ? &warp.launch.races : nullptr;
  }
  if (warp.launch.options.races == TileSimIgnore)
    place.races = nullptr;
  return place;
}

void MemoryAccess::findOwner(Place &place) {
  place.space = Space::Shared;
  place.owner = &warp.block;
  if (!remote::contains(place.address) || space == Space::Shared) {
    place.tile = warp.kernel.leaveMirror(place.address);
    return;
  }
  Cluster &cluster = warp.block.cluster;
  uint32_t rank = remote::rankOf(place.address);
  if (rank >= cluster.blocks.size())
    warp.fail(Result::IllegalAddress, laneBit(place.lane),
              "out-of-bounds access",
              format("a cluster of %zu blocks has no rank %u",
                     cluster.blocks.size(), rank));
  place.owner = &cluster.blocks[rank];
  place.address = remote::offsetOf(place.address);
  if (place.owner != &warp.block)
    cluster.visit(warp, place.lane, *place.owner);
}

int64_t MemoryAccess::offsetInTile(const Place &place) const {
  return int64_t(place.address - warp.kernel.dynamicSharedOffset -
                 place.tile->offset);
}

bool MemoryAccess::staysInTile(const Place &place) const {
  // An atomic on a tile's last byte has to take the whole word around it.
  uint64_t end = place.tile->bytes, offset = offsetInTile(place);
  return offset < end &&
         (place.count == wordBytes || place.count <= end - offset);
}

uint8_t *MemoryAccess::translate(const Place &place) {
  auto within = [&](uint8_t *start, uint64_t size) {
    bool fits = place.address < size && place.count <= size - place.address;
    return fits ? start + place.address : nullptr;
  };
  auto requireWritable = [&](bool writable) {
    if (place.writes && !writable)
      fail(Result::IllegalAddress, place, "write to read-only memory");
  };

  switch (place.space) {
  case Space::Shared: {
    SharedMemory &shared = place.owner->shared;
    return shared.stateOf(place.address, place.count) == SharedMemory::Unmapped
               ? nullptr
               : shared.data(place.address);
  }
  case Space::Local:
    return within(warp.localMemory(place.lane), warp.kernel.localBytes);
  case Space::Param:
    requireWritable(false);
    return within(warp.launch.parameters.data(), warp.kernel.parameterBytes);
  default:
    if (!lastRange || !lastRange->translate(place.address, place.count))
      lastRange = warp.launch.memory.nearest(place.address);
    if (!lastRange)
      lastRange = findHostRange(place.address);
    if (!lastRange)
      return nullptr;
    requireWritable(lastRange->writable);
    return lastRange->translate(place.address, place.count);
  }
}

std::string MemoryAccess::describe(const Place &place) const {
  std::string text =
      format("%u-byte %s at ", place.count, place.writes ? "write" : "read");
  if (place.tile)
    return text + SharedMemory::describe(*place.tile, offsetInTile(place));
  if (place.space == Space::Shared && remote::contains(place.address))
    return text + "an address from mapa, which needs .shared::cluster";
  if (place.space == Space::Shared)
    return text + place.owner->describeShared(place.address);

  auto within = [&](uint64_t start, const std::string &name, uint64_t size) {
    return text + format("offset %ld of %s (%lu bytes)",
                         int64_t(place.address - start), name.c_str(), size);
  };
  if (place.space == Space::Local)
    return within(0, "local memory", warp.kernel.localBytes);
  if (place.space == Space::Param)
    return within(0, "the parameters", warp.kernel.parameterBytes);
  if (const auto *range = warp.launch.memory.nearest(place.address))
    return within(range->address, range->name, range->bytes);
  return text + format("0x%lx, which is in no buffer", place.address);
}

void MemoryAccess::fail(Result code, const Place &place, const char *fault,
                        const std::string &detail) const {
  warp.fail(code, laneBit(place.lane), fault, describe(place) + detail);
}

//===--- The state of shared memory ---------------------------------------===//

void MemoryAccess::checkSharedState(const Place &place, bool reads) {
  if (place.space != Space::Shared)
    return;
  Block &block = *place.owner;
  SharedMemory::State state = block.shared.stateOf(place.address, place.count);
  if (SharedMemory::isInFlight(state))
    failInFlight(place);
  if (state != SharedMemory::Unwritten || !reads || !needsWritten)
    return;
  // An atomic on a byte takes the word around it, whose rest may be unwritten.
  if (semantics.strong && place.count == wordBytes)
    for (unsigned byte = 0; byte < wordBytes; ++byte)
      if (block.shared.stateOf(place.address + byte, 1) == SharedMemory::Ready)
        return;

  reportUninitialized(warp, block, [&] {
    return warp.accuse(laneBit(place.lane), "uninitialised shared memory") +
           describe(place);
  });
}

void MemoryAccess::failInFlight(const Place &place) const {
  failOnPendingCopy(warp, laneBit(place.lane), *place.owner, place.address,
                    place.count, describe(place));
}

//===--- Races ------------------------------------------------------------===//

RaceDetector::Access MemoryAccess::event(const Place &place) const {
  return {{agent ? agent->first : warp.ordering.now(laneBit(place.lane)),
           warp.pc(), place.writes, semantics.blockScoped},
          agent ? agent->second : warp.ordering.clock(place.lane),
          semantics.strong,
          place.address,
          place.count};
}

void MemoryAccess::checkRead(const Place &place) {
  if (!place.races)
    return;
  checkAsyncProxy(place);
  // A prefix of any length is made of aligned powers of two.
  RaceDetector::Access access = event(place);
  for (unsigned rest = place.count; rest; rest -= access.bytes) {
    access.bytes = 1u << (31 - __builtin_clz(rest));
    if (std::optional<RaceDetector::Event> other = place.races->read(access))
      reportRace(place, *other);
    access.address += access.bytes;
  }
}

void MemoryAccess::write(const Place &place, const void *from) {
  checkAsyncProxy(place);
  if (place.races)
    if (std::optional<RaceDetector::Event> other = place.races->write(
            event(place), place.host, static_cast<const uint8_t *>(from)))
      reportRace(place, *other);
  if (semantics.strong && place.space == Space::Global)
    warp.launch.signalled |= std::memcmp(place.host, from, bytes) != 0;
  std::memcpy(place.host, from, bytes);
  if (place.space != Space::Local)
    warp.lastStores[place.lane] = warp.pc();
}

void MemoryAccess::checkAsyncProxy(const Place &place) {
  if (place.space != Space::Shared || place.owner->asyncProxy.isUnused())
    return;
  const AsyncProxy &proxy = place.owner->asyncProxy;
  if (const AsyncProxy::Operation *other = proxy.findConflict(event(place)))
    sim::reportRace(warp, place.owner, [&] {
      return warp.accuse(laneBit(place.lane), AsyncProxy::nameFault(*other)) +
             describe(place) + AsyncProxy::describe(warp, *other);
    });
}

void MemoryAccess::reportRace(const Place &place,
                              const RaceDetector::Event &other) {
  sim::reportRace(warp, place.owner, [&] {
    LaneMask lanes = laneBit(place.lane);
    if (agent && !agent->second.unknownLanes(other.moment))
      return warp.accuse(lanes, "missing proxy fence") + describe(place) +
             describeUnfenced(warp, other);
    const Agent *copier = warp.launch.blocks.agentOf(other.moment);
    const char *fault =
        place.owner ? "race on shared memory" : "race on global memory";
    if (copier && (!place.owner || copier->kind != Agent::MemoryBarrier))
      fault = "asynchronous copy used before its wait";
    return warp.accuse(lanes, fault) + describe(place) +
           describeUnordered(warp, other);
  });
}

void MemoryAccess::observe(const Place &place) {
  if (!place.races)
    return;
  auto found = place.races->published.find(place.address);
  if (found != place.races->published.end())
    warp.ordering.readStrongly(place.lane, semantics, found->second);
}

void MemoryAccess::publish(const Place &place, bool replaces) {
  if (!place.races)
    return;
  if (replaces)
    place.races->published.erase(place.address);
  if (!warp.ordering.wouldPublish(place.lane, semantics))
    return;
  warp.ordering.writeStrongly(place.lane, semantics,
                              place.races->published[place.address]);
  warp.block.hasPublished |= place.space == Space::Global;
}

} // namespace tile::sim
