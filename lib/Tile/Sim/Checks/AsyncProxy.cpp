//===- AsyncProxy.cpp - Checks the asynchronous proxy's accesses ----------===//

#include "Checks/AsyncProxy.h"

#include "Checks/Faults.h"
#include "Machine/Block.h"

#include <algorithm>

namespace tile::sim {

constexpr unsigned runBytes = AsyncProxy::runBytes;

void Completion::observe(Moment moment) {
  // Whatever follows a thread's later wait follows its first one too.
  for (const Moment &earlier : observers)
    if (earlier.warp == moment.warp)
      moment.lanes &= ~earlier.lanes;
  if (moment.lanes)
    observers.push_back(moment);
}

bool Completion::precedes(Moment now, const Clock &clock) const {
  return std::any_of(observers.begin(), observers.end(), [&](Moment observer) {
    return (observer.warp == now.warp && (observer.lanes & now.lanes)) ||
           clock.unknownLanes(observer) != observer.lanes;
  });
}

//===--- Ordinary accesses ------------------------------------------------===//

void AsyncProxy::clear() {
  operations.clear();
  runs.clear();
}

const AsyncProxy::Operation *
AsyncProxy::findConflict(const RaceDetector::Access &access) const {
  const Run &run = runs[access.address / runBytes];
  auto hasEnded = [&](Index index) {
    return operations[index].completion->precedes(access.event.moment,
                                                  access.clock);
  };
  if (run.write && !hasEnded(*run.write))
    return &operations[*run.write];
  if (access.event.writes)
    for (Index read : run.reads)
      if (!hasEnded(read))
        return &operations[read];
  return nullptr;
}

const char *AsyncProxy::nameFault(const Operation &operation) {
  return operation.writes
             ? "asynchronous copy used before its wait"
             : "shared memory rewritten during an asynchronous read";
}

std::string AsyncProxy::describe(const Warp &warp, const Operation &operation) {
  return "\n  " + warp.kernel.locate(operation.pc) +
         (operation.completion->isOfAgent() ? ": no wait orders it after this "
          : operation.completion->isObserved()
              ? ": no barrier orders it after the wait for this "
              : ": no thread has waited for this ") +
         (operation.writes ? "write" : "read") + " by " +
         warp.launch.describeThreads(operation.issuer);
}

//===--- Asynchronous accesses --------------------------------------------===//

AsyncAccess::AsyncAccess(Warp &warp, LaneMask lanes, Block &owner,
                         std::shared_ptr<const Completion> completion)
    : owner(owner), completion(std::move(completion)) {
  addIssuer(warp, lanes);
}

void AsyncAccess::addIssuer(Warp &warp, LaneMask lanes) {
  issuers.push_back(
      {&warp, warp.ordering.now(lanes), warp.ordering.release(lanes)});
}

const uint8_t *AsyncAccess::read(uint64_t address, unsigned bytes) {
  return access(address, bytes, /*writes=*/false);
}

const uint8_t *AsyncAccess::readPrefix(uint64_t address, unsigned used) {
  usedBytes = used;
  const uint8_t *data = read(address, runBytes);
  usedBytes = runBytes;
  return data;
}

uint8_t *AsyncAccess::write(uint64_t address, unsigned bytes) {
  return access(address, bytes, /*writes=*/true);
}

uint8_t *AsyncAccess::access(uint64_t address, unsigned bytes, bool writes) {
  const Warp &warp = *issuers.front().warp;
  Place place{address, nullptr, writes};
  place.tile = warp.kernel.leaveMirror(place.address);
  uint64_t first = place.address;
  if (first % runBytes != 0)
    throw Error{Result::MisalignedAddress,
                accuse(issuers.front(), place, "misaligned access") +
                    format(", which is not aligned to %u bytes", runBytes)};

  for (; place.address - first < bytes; place.address += runBytes) {
    checkState(place);
    if (warp.launch.options.races != TileSimIgnore) {
      checkOrdinaryAccesses(place);
      checkOperations(place);
    }
    if (writes)
      owner.shared.markWritten(place.address, runBytes);
  }
  return bytes ? owner.shared.data(first) : nullptr;
}

static int64_t offsetIn(const Region &tile, const Kernel &kernel,
                        uint64_t address) {
  return int64_t(address - kernel.dynamicSharedOffset - tile.offset);
}

std::string AsyncAccess::describe(const Place &place) const {
  const Kernel &kernel = issuers.front().warp->kernel;
  return format("%u-byte %s at ", runBytes, place.writes ? "write" : "read") +
         (place.tile
              ? SharedMemory::describe(
                    *place.tile, offsetIn(*place.tile, kernel, place.address))
              : owner.shared.describe(place.address));
}

std::string AsyncAccess::accuse(const Issuer &issuer, const Place &place,
                                const char *fault) const {
  return issuer.warp->accuse(issuer.now.lanes, fault) + describe(place);
}

void AsyncAccess::checkState(const Place &place) {
  const Issuer &issuer = issuers.front();
  SharedMemory::State state = owner.shared.stateOf(place.address, runBytes);
  if (place.tile) {
    int64_t offset = offsetIn(*place.tile, issuer.warp->kernel, place.address);
    if (offset < 0 || uint64_t(offset) + runBytes > place.tile->bytes)
      state = SharedMemory::Unmapped;
  }
  if (state == SharedMemory::Unmapped)
    throw Error{Result::IllegalAddress,
                accuse(issuer, place, "out-of-bounds access")};
  if (SharedMemory::isInFlight(state))
    failOnPendingCopy(*issuer.warp, issuer.now.lanes, owner, place.address,
                      runBytes, describe(place));
  if (state == SharedMemory::Unwritten && !place.writes &&
      owner.shared.stateOf(place.address, usedBytes) == state)
    reportUninitialized(*issuer.warp, owner, [&] {
      return accuse(issuer, place, "uninitialised shared memory");
    });
}

/// The lanes of an ordinary access that some issuer does not follow.
LaneMask AsyncAccess::unorderedLanes(Moment moment, bool needsFence) {
  Moment &known = inOrder[needsFence][moment.warp % inOrder[0].size()];
  if (known.warp != moment.warp || known.time != moment.time) {
    known = {moment.warp, allLanes, moment.time};
    for (const Issuer &issuer : issuers) {
      known.lanes &= ~issuer.clock.unknownLanes(known);
      if (needsFence)
        known.lanes &= ~issuer.clock.unfencedLanes(known, Space::Shared);
    }
  }
  return moment.lanes & ~known.lanes;
}

void AsyncAccess::checkOrdinaryAccesses(const Place &place) {
  std::optional<RaceDetector::Event> other = owner.races.findUnordered(
      place.address, place.writes, [&](Moment moment) {
        return unorderedLanes(moment, /*needsFence=*/!place.writes);
      });
  if (place.writes)
    owner.races.forget(place.address);
  if (!other)
    return;

  const Warp &warp = *issuers.front().warp;
  reportRace(warp, &owner, [&] {
    for (const Issuer &issuer : issuers)
      if (issuer.clock.unknownLanes(other->moment))
        return accuse(issuer, place, "race on shared memory") +
               describeUnordered(warp, *other);
    auto unfenced =
        std::find_if(issuers.begin(), issuers.end(), [&](const Issuer &issuer) {
          return issuer.clock.unfencedLanes(other->moment, Space::Shared) != 0;
        });
    return accuse(*unfenced, place, "missing proxy fence") +
           describeUnfenced(warp, *other);
  });
}

void AsyncAccess::checkOperations(const Place &place) {
  AsyncProxy &proxy = owner.asyncProxy;
  if (proxy.isUnused())
    proxy.runs.resize(alignUp(owner.shared.size(), runBytes) / runBytes);
  AsyncProxy::Run &run = proxy.runs[place.address / runBytes];
  AsyncProxy::Index own = record(place.writes);
  if (run.write && *run.write != own)
    requireAfter(place, *run.write);

  if (place.writes) {
    for (AsyncProxy::Index read : run.reads)
      requireAfter(place, read);
    run.reads.clear();
    run.write = own;
    return;
  }
  auto isCovered = [&](AsyncProxy::Index read) {
    return proxy.operations[read].completion == completion ||
           judge(read).precedesAny;
  };
  run.reads.erase(std::remove_if(run.reads.begin(), run.reads.end(), isCovered),
                  run.reads.end());
  run.reads.push_back(own);
}

void AsyncAccess::requireAfter(const Place &place,
                               AsyncProxy::Index operation) {
  const Issuer *early = judge(operation).early;
  if (!early)
    return;
  reportRace(*early->warp, &owner, [&] {
    const AsyncProxy::Operation &other = owner.asyncProxy.operations[operation];
    return accuse(*early, place, AsyncProxy::nameFault(other)) +
           AsyncProxy::describe(*early->warp, other);
  });
}

AsyncAccess::Verdict AsyncAccess::judge(AsyncProxy::Index operation) {
  for (auto at = verdicts.rbegin(); at != verdicts.rend(); ++at)
    if (at->operation == operation)
      return *at;
  Verdict verdict{operation, false, nullptr};
  const Completion &end = *owner.asyncProxy.operations[operation].completion;
  for (const Issuer &issuer : issuers) {
    if (end.precedes(issuer.now, issuer.clock))
      verdict.precedesAny = true;
    else if (!verdict.early)
      verdict.early = &issuer;
  }
  return verdicts.emplace_back(verdict);
}

AsyncProxy::Index AsyncAccess::record(bool writes) {
  std::optional<AsyncProxy::Index> &index = writes ? asWriter : asReader;
  if (!index) {
    std::vector<AsyncProxy::Operation> &operations =
        owner.asyncProxy.operations;
    index = operations.size();
    operations.push_back(
        {issuers.front().warp->pc(), issuers.front().now, writes, completion});
  }
  return *index;
}

} // namespace tile::sim
