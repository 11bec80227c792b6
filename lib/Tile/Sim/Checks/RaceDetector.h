//===- RaceDetector.h - Finds accesses that nothing orders ----------------===//
//
// Each touched piece of memory remembers who last wrote it and who has read it
// since. Two accesses race if one writes and neither happens before the other,
// unless both are strong, or the write stores what another write stored. The
// answer does not depend on the order in which the simulator ran the threads.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_CHECKS_RACEDETECTOR_H
#define TILE_SIM_CHECKS_RACEDETECTOR_H

#include "Checks/Agent.h"
#include "Checks/Ordering.h"

#include <functional>
#include <optional>
#include <unordered_map>

namespace tile::sim {

/// What the detectors of one launch know about its blocks.
struct BlockFacts {
  unsigned warpsPerBlock = 1;
  /// Blocks that ended without publishing anything to other blocks. What they
  /// did is unordered with all that other blocks will do.
  std::vector<bool> sealed;

  std::vector<Agent> agents;

  /// Returns the number that the agent's moments have for their warp.
  uint32_t add(Agent agent) {
    agents.push_back(agent);
    return Agent::first + agents.size() - 1;
  }
  /// Null for a moment of threads.
  const Agent *agentOf(Moment moment) const {
    return Agent::owns(moment) ? &agents[moment.warp - Agent::first] : nullptr;
  }
  uint32_t blockOf(Moment moment) const {
    const Agent *agent = agentOf(moment);
    return agent ? agent->block : moment.warp / warpsPerBlock;
  }
};

/// Watches global memory for one launch, or shared memory for one block.
class RaceDetector {
public:
  struct Event {
    Moment moment;
    uint32_t pc : 30;
    bool writes : 1;
    bool blockScoped : 1;
  };

  /// An access by one lane or agent, of a power of two bytes, naturally
  /// aligned.
  struct Access {
    Event event;
    const Clock &clock;
    bool strong;
    uint64_t address;
    unsigned bytes;
    /// It reads global memory through the asynchronous proxy, so it follows a
    /// thread's write only if a proxy fence lies between them.
    bool needsFence = false;
  };

  static constexpr unsigned widestAccess = 128;

  explicit RaceDetector(const BlockFacts &blocks);

  // Each returns an earlier event that the access races with, if there is one.
  std::optional<Event> read(const Access &access);
  std::optional<Event> write(const Access &access, const uint8_t *before,
                             const uint8_t *after);

  /// Moves a write that this lane began earlier to the moment of `access`.
  void finishWrite(Moment lane, const Access &access);

  /// For an access of 16 aligned bytes that is recorded elsewhere: an event
  /// that it conflicts with, and of which `unordered` returns some lanes.
  std::optional<Event>
  findUnordered(uint64_t address, bool writes,
                const std::function<LaneMask(Moment)> &unordered);
  /// Forgets the accesses to 16 aligned bytes, which such a write has followed.
  void forget(uint64_t address);

  void clear();

  std::unordered_map<uint64_t, Published> published;

private:
  /// An index into `nodes`, where 0 ends a list. Lists are latest first.
  using List = uint32_t;

  struct Node {
    Event event;
    List next;
  };

  struct Cell {
    /// The weak writes that stored the present value.
    List writes = 0;
    /// Accesses since the first of those writes.
    List reads = 0, strongReads = 0, strongWrites = 0;
    /// Accesses to the value before it, which all those writes must follow.
    List displaced = 0;
  };

  /// A page's cells are as wide as the narrowest access to it so far.
  struct Page {
    unsigned cellShift = 0;
    std::vector<Cell> cells;
  };

  struct Cells {
    Cell *first;
    unsigned count;
    Cell *begin() const { return first; }
    Cell *end() const { return first + count; }
  };

  Cells cellsOf(const Access &access);
  Cells usedCellsOfRun(uint64_t address);
  void split(Page &page, unsigned cellShift);

  void readCell(Cell &cell, const Access &access);
  void writeCell(Cell &cell, const Access &access, bool changes);
  LaneMask unorderedLanes(const Event &event, const Access &access) const;
  void requireAfterAll(List list, const Access &access);
  void requireAfterAny(List list, const Access &access);
  void requireSameScope(List list, const Access &access);

  void record(List &list, const Access &access);
  void push(List &list, Event event);
  void pop(List &list);
  List copy(List list);

  const BlockFacts &blocks;
  std::unordered_map<uint64_t, Page> pages;
  std::pair<uint64_t, Page *> lastPage;
  std::vector<Node> nodes;
  List unused = 0;
  /// The first race that the present access has run into.
  std::optional<Event> conflict;
};

} // namespace tile::sim

#endif // TILE_SIM_CHECKS_RACEDETECTOR_H
