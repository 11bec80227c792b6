//===- RaceDetector.cpp - Finds accesses that nothing orders --------------===//

#include "Checks/RaceDetector.h"

#include <cstring>
#include <utility>

namespace tile::sim {

constexpr unsigned pageBytes = RaceDetector::widestAccess;

RaceDetector::RaceDetector(const BlockFacts &blocks) : blocks(blocks) {
  clear();
}

void RaceDetector::clear() {
  published.clear();
  pages.clear();
  lastPage = {0, nullptr};
  nodes.resize(1);
  unused = 0;
}

//===--- The rules --------------------------------------------------------===//

std::optional<RaceDetector::Event> RaceDetector::read(const Access &access) {
  for (Cell &cell : cellsOf(access))
    readCell(cell, access);
  return std::exchange(conflict, std::nullopt);
}

std::optional<RaceDetector::Event> RaceDetector::write(const Access &access,
                                                       const uint8_t *before,
                                                       const uint8_t *after) {
  Cells cells = cellsOf(access);
  unsigned width = access.bytes / cells.count;
  for (Cell &cell : cells) {
    writeCell(cell, access, std::memcmp(before, after, width) != 0);
    before += width;
    after += width;
  }
  return std::exchange(conflict, std::nullopt);
}

void RaceDetector::readCell(Cell &cell, const Access &access) {
  requireAfterAny(cell.writes, access);
  if (access.strong) {
    requireSameScope(cell.strongWrites, access);
    return record(cell.strongReads, access);
  }
  requireAfterAll(cell.strongWrites, access);
  record(cell.reads, access);
}

void RaceDetector::writeCell(Cell &cell, const Access &access, bool changes) {
  if (access.strong) {
    requireAfterAll(cell.writes, access);
    requireAfterAll(cell.reads, access);
    requireSameScope(cell.strongWrites, access);
    return record(cell.strongWrites, access);
  }

  if (!changes && cell.writes && !cell.strongWrites) {
    requireAfterAll(cell.displaced, access);
    return record(cell.writes, access);
  }

  while (cell.displaced)
    pop(cell.displaced);
  for (List *list :
       {&cell.reads, &cell.strongReads, &cell.writes, &cell.strongWrites}) {
    requireAfterAll(*list, access);
    for (; *list; pop(*list))
      push(cell.displaced, nodes[*list].event);
  }
  push(cell.writes, access.event);
}

void RaceDetector::finishWrite(Moment lane, const Access &access) {
  for (Cell &cell : cellsOf(access)) {
    for (List *list = &cell.writes; *list;) {
      Event &event = nodes[*list].event;
      if (event.moment.warp == lane.warp && event.pc == access.event.pc)
        event.moment.lanes &= ~lane.lanes;
      if (event.moment.lanes)
        list = &nodes[*list].next;
      else
        pop(*list);
    }
    push(cell.writes, access.event);
  }
}

std::optional<RaceDetector::Event>
RaceDetector::findUnordered(uint64_t address, bool writes,
                            const std::function<LaneMask(Moment)> &unordered) {
  auto followsAny = [&](List list) {
    for (; list; list = nodes[list].next)
      if (Moment moment = nodes[list].event.moment;
          unordered(moment) != moment.lanes)
        return true;
    return false;
  };
  for (const Cell &cell : usedCellsOfRun(address)) {
    // A reader need follow only one of the writes that stored the same value.
    List weakWrites = !writes && followsAny(cell.writes) ? 0 : cell.writes;
    for (List list : {weakWrites, cell.strongWrites, writes ? cell.reads : 0,
                      writes ? cell.strongReads : 0}) {
      for (; list; list = nodes[list].next) {
        Event event = nodes[list].event;
        event.moment.lanes = unordered(event.moment);
        if (event.moment.lanes)
          return event;
      }
    }
  }
  return std::nullopt;
}

void RaceDetector::forget(uint64_t address) {
  for (Cell &cell : usedCellsOfRun(address))
    for (List *list : {&cell.writes, &cell.reads, &cell.strongReads,
                       &cell.strongWrites, &cell.displaced})
      while (*list)
        pop(*list);
}

LaneMask RaceDetector::unorderedLanes(const Event &event,
                                      const Access &access) const {
  Moment moment = event.moment;
  // A thread's accesses are in program order. An agent's are in none.
  if (moment.warp == access.event.moment.warp && !Agent::owns(moment))
    moment.lanes &= ~access.event.moment.lanes;
  if (access.needsFence && event.writes && !Agent::owns(moment))
    return access.clock.unfencedLanes(moment, Space::Global);
  return moment.lanes ? access.clock.unknownLanes(moment) : 0;
}

void RaceDetector::requireAfterAll(List list, const Access &access) {
  for (; list && !conflict; list = nodes[list].next) {
    if (LaneMask lanes = unorderedLanes(nodes[list].event, access)) {
      conflict = nodes[list].event;
      conflict->moment.lanes = lanes;
    }
  }
}

void RaceDetector::requireAfterAny(List list, const Access &access) {
  for (List at = list; at; at = nodes[at].next)
    if (unorderedLanes(nodes[at].event, access) != nodes[at].event.moment.lanes)
      return;
  requireAfterAll(list, access);
}

/// Strong accesses of different blocks race if either is scoped to its block.
void RaceDetector::requireSameScope(List list, const Access &access) {
  const Event &latest = nodes[list].event;
  if (list && (latest.blockScoped || access.event.blockScoped) &&
      blocks.blockOf(latest.moment) != blocks.blockOf(access.event.moment) &&
      unorderedLanes(latest, access) && !conflict)
    conflict = latest;
}

//===--- Lists of events --------------------------------------------------===//

void RaceDetector::record(List &list, const Access &access) {
  const Event &event = access.event;
  Event &latest = nodes[list].event;
  if (list && latest.moment.warp == event.moment.warp &&
      latest.moment.time == event.moment.time && latest.pc == event.pc) {
    latest.moment.lanes |= event.moment.lanes;
    return;
  }

  // Whatever would race with this access races with a sealed block's already.
  // So a kernel's inputs cost no more, however many blocks read them.
  bool isWeakWrite = event.writes && !access.strong;
  if (list && !isWeakWrite && blocks.sealed[blocks.blockOf(latest.moment)])
    return;

  // The access stands in for those that happened before it, except for the
  // write that first stored a value: readers need only follow that one.
  for (List *at = &list; *at && (nodes[*at].next || !isWeakWrite);) {
    Moment &moment = nodes[*at].event.moment;
    moment.lanes = unorderedLanes(nodes[*at].event, access);
    if (!moment.lanes)
      pop(*at);
    else if (moment.warp == event.moment.warp)
      at = &nodes[*at].next;
    else
      break;
  }
  push(list, event);
}

void RaceDetector::push(List &list, Event event) {
  List node = unused;
  if (node) {
    unused = nodes[node].next;
    nodes[node] = {event, list};
  } else {
    node = nodes.size();
    nodes.push_back({event, list});
  }
  list = node;
}

void RaceDetector::pop(List &list) {
  List node = list;
  list = std::exchange(nodes[node].next, unused);
  unused = node;
}

RaceDetector::List RaceDetector::copy(List list) {
  List reversed = 0, result = 0;
  for (; list; list = nodes[list].next)
    push(reversed, nodes[list].event);
  for (; reversed; pop(reversed))
    push(result, nodes[reversed].event);
  return result;
}

//===--- Pages of cells ---------------------------------------------------===//

RaceDetector::Cells RaceDetector::cellsOf(const Access &access) {
  uint64_t number = access.address / pageBytes;
  if (!lastPage.second || lastPage.first != number)
    lastPage = {number, &pages[number]};
  Page &page = *lastPage.second;

  unsigned shift = __builtin_ctz(access.bytes);
  if (page.cells.empty())
    page = {shift, std::vector<Cell>(pageBytes >> shift)};
  else if (shift < page.cellShift)
    split(page, shift);
  return {&page.cells[access.address % pageBytes >> page.cellShift],
          access.bytes >> page.cellShift};
}

RaceDetector::Cells RaceDetector::usedCellsOfRun(uint64_t address) {
  constexpr unsigned runShift = 4;
  auto found = pages.find(address / pageBytes);
  if (found == pages.end())
    return {nullptr, 0};
  Page &page = found->second;
  if (page.cellShift > runShift)
    split(page, runShift);
  return {&page.cells[address % pageBytes >> page.cellShift],
          1u << (runShift - page.cellShift)};
}

void RaceDetector::split(Page &page, unsigned cellShift) {
  std::vector<Cell> cells;
  cells.reserve(pageBytes >> cellShift);
  for (const Cell &cell : page.cells) {
    cells.push_back(cell);
    for (unsigned part = 1; part < 1u << (page.cellShift - cellShift); ++part)
      cells.push_back({copy(cell.writes), copy(cell.reads),
                       copy(cell.strongReads), copy(cell.strongWrites),
                       copy(cell.displaced)});
  }
  page = {cellShift, std::move(cells)};
}

} // namespace tile::sim
