//===- AsyncProxy.h - Checks the asynchronous proxy's accesses --*- C++ -*-===//
//
// `wgmma` and bulk copies reach shared memory through the asynchronous proxy.
// Such an access lasts from its instruction until a thread observes its
// Completion, so there are three rules, all by happens-before:
//
//  - It must be issued after every access that it conflicts with.
//  - A later access that conflicts with it must come after an observer.
//  - What it reads, if an ordinary store or `cp.async` wrote that, must have
//    passed a `fence.proxy.async` on the way from the writer to the issuer.
//
// Every such access is made of aligned runs of 16 bytes.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_CHECKS_ASYNCPROXY_H
#define TILE_SIM_CHECKS_ASYNCPROXY_H

#include "Checks/RaceDetector.h"
#include "Link/Kernel.h"

namespace tile::sim {

class Block;

/// The end of some asynchronous operations: those of one committed group, or
/// of one phase of a memory barrier.
class Completion {
public:
  Completion() = default;
  /// A bulk copy ends at a moment of its agent, which the waits for it acquire.
  explicit Completion(Moment end) : observers{end} {}
  bool isOfAgent() const { return isObserved() && Agent::owns(observers[0]); }

  /// Notes that these threads have finished a wait that covers it. Any one of
  /// them stands for all. `moment` is `warp.ordering.now(lanes)`.
  void observe(Moment moment);
  bool isObserved() const { return !observers.empty(); }
  /// Whether an observer is among the threads of `now`, or in their `clock`.
  bool precedes(Moment now, const Clock &clock) const;

private:
  std::vector<Moment> observers;
};

/// What the asynchronous proxy has done to one block's shared memory.
class AsyncProxy {
public:
  static constexpr unsigned runBytes = 16;

  struct Operation {
    Pc pc;
    Moment issuer;
    bool writes;
    std::shared_ptr<const Completion> completion;
  };

  void clear();
  bool isUnused() const { return runs.empty(); }

  /// An operation that an ordinary access within one run conflicts with and
  /// does not follow, or null.
  const Operation *findConflict(const RaceDetector::Access &access) const;

  /// For messages: the name of the fault, and a line about `operation`.
  static const char *nameFault(const Operation &operation);
  static std::string describe(const Warp &warp, const Operation &operation);

private:
  friend class AsyncAccess;

  /// An index into `operations`.
  using Index = uint32_t;

  struct Run {
    std::optional<Index> write;
    /// Since that write. A read stands in for those that ended before it.
    std::vector<Index> reads;
  };

  std::vector<Operation> operations;
  std::vector<Run> runs;
};

/// Lives for one execution of one instruction, which reads or writes the shared
/// memory of `owner` through the asynchronous proxy. The data moves at once,
/// which no correct program can tell.
class AsyncAccess {
public:
  /// `lanes` issue it together, so it follows what any of them follows.
  AsyncAccess(Warp &warp, LaneMask lanes, Block &owner,
              std::shared_ptr<const Completion> completion);
  AsyncAccess(const AsyncAccess &) = delete;

  /// Another warp issues it too, and must be in order on its own account. Add
  /// all issuers before the first access.
  void addIssuer(Warp &warp, LaneMask lanes);

  /// Each checks an access, and returns its bytes for the caller to read or to
  /// fill. `address` is within the block, and may come from a tile's own array.
  /// It and `bytes` are multiples of 16.
  const uint8_t *read(uint64_t address, unsigned bytes);
  uint8_t *write(uint64_t address, unsigned bytes);
  /// Reads one run, of which only the first `used` bytes need be written.
  const uint8_t *readPrefix(uint64_t address, unsigned used);

private:
  struct Issuer {
    Warp *warp;
    Moment now;
    /// Covers the issuing lanes themselves.
    Clock clock;
  };

  /// One run, as it is being accessed.
  struct Place {
    uint64_t address;
    const Region *tile;
    bool writes;
  };

  /// Which issuers an earlier operation has ended for.
  struct Verdict {
    AsyncProxy::Index operation;
    bool precedesAny;
    const Issuer *early;
  };

  uint8_t *access(uint64_t address, unsigned bytes, bool writes);
  void checkState(const Place &place);
  void checkOrdinaryAccesses(const Place &place);
  LaneMask unorderedLanes(Moment moment, bool needsFence);
  void checkOperations(const Place &place);
  void requireAfter(const Place &place, AsyncProxy::Index operation);
  Verdict judge(AsyncProxy::Index operation);
  AsyncProxy::Index record(bool writes);
  std::string describe(const Place &place) const;
  std::string accuse(const Issuer &issuer, const Place &place,
                     const char *fault) const;

  Block &owner;
  unsigned usedBytes = AsyncProxy::runBytes;
  std::shared_ptr<const Completion> completion;
  std::vector<Issuer> issuers;
  std::optional<AsyncProxy::Index> asReader, asWriter;
  /// Neighbouring runs mostly have one history, so answers are remembered.
  std::vector<Verdict> verdicts;
  /// Without and with a fence, by warp: the lanes that all issuers follow.
  std::array<std::array<Moment, 32>, 2> inOrder{};
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_ASYNCPROXY_H
