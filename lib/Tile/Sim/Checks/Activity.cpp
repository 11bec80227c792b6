//===- Activity.cpp - Finds where threads are idle, and why ---------------===//

#include "Checks/Activity.h"

#include "Checks/Profile.h"
#include "Machine/Warp.h"

#include <algorithm>

namespace tile::sim {

/// An instruction has lost threads if one before it is wider by this factor.
constexpr double noticeablyWider = 1.1;

void Activity::count(const Warp &warp, LaneMask lanes) {
  std::vector<Visits> &all = visits[&warp];
  all.resize(totals.size());
  Visits &here = all[warp.pc()];
  ++here.runs;
  here.lanes += countLanes(lanes);
  here.who |= lanes;
}

void Activity::finishBlock(const std::vector<Warp> &warps) {
  std::vector<uint64_t> turns(totals.size());
  const auto &limits = Profile::ofThisThread().activeWarps;
  size_t counted = warps.size();
  if (auto limit = limits.find(kernel.entry->name); limit != limits.end())
    counted = std::clamp<size_t>(limit->second, 1, counted);
  const Warp &longest = *std::max_element(
      warps.data(), warps.data() + counted,
      [](const Warp &lhs, const Warp &rhs) { return lhs.length < rhs.length; });
  for (size_t index = 0; index < counted; ++index) {
    const Warp &warp = warps[index];
    for (Pc pc = 0; pc < totals.size(); ++pc) {
      const Visits &here = visits.at(&warp)[pc];
      TileSimActivity &entry = totals[pc].entry;
      entry.activeLanes += here.lanes;
      entry.idleLanes += here.runs * warpSize - here.lanes;
      entry.threads[warp.index] |= here.who;
      turns[pc] = std::max(turns[pc], here.runs);
    }
    countShortfall(warp, longest);
  }
  for (Pc pc = 0; pc < totals.size(); ++pc)
    totals[pc].turns += turns[pc];
  for (const Warp &warp : warps)
    visits.erase(&warp);
}

/// Shares what `warp` lacks in length among the instructions that it ran less.
void Activity::countShortfall(const Warp &warp, const Warp &longest) {
  const std::vector<Visits> &own = visits.at(&warp),
                            &most = visits.at(&longest);
  auto missedAt = [&](Pc pc) {
    return most[pc].runs - std::min(most[pc].runs, own[pc].runs);
  };
  uint64_t missed = 0;
  for (Pc pc = 0; pc < totals.size(); ++pc)
    missed += missedAt(pc);

  // A warp that mostly runs other code has a role, as a producer does.
  uint64_t shortfall = longest.length - warp.length;
  if (shortfall == 0 || 2 * (missed - shortfall) >= warp.length)
    return;
  double share = double(shortfall) / double(missed);
  for (Pc pc = 0; pc < totals.size(); ++pc)
    totals[pc].entry.idleWarpLanes += share * double(missedAt(pc) * warpSize);
}

/// The jump that leaves the loop which starts at `header`, or repeats it.
static std::optional<Pc> findLoopTest(const Kernel &kernel, Pc header,
                                      const std::vector<Pc> &dominators) {
  const std::vector<Instruction> &code = kernel.code;
  for (Pc latch = 0; latch < code.size(); ++latch) {
    const std::vector<Pc> &next = code[latch].successors;
    if (code[latch].rank < code[header].rank ||
        std::find(next.begin(), next.end(), header) == next.end())
      continue;
    for (Pc at = latch; at != header && at != dominators[at];
         at = dominators[at])
      for (Pc to : code[at].successors)
        if (code[at].jumps && code[at].guard && to != latch &&
            (at == latch || !kernel.leadsTo(to, latch)))
          return at;
  }
  return std::nullopt;
}

/// The innermost guard, branch or loop that keeps threads from `pc`.
std::optional<Pc> Activity::findCause(Pc pc,
                                      const std::vector<Pc> &dominators) const {
  for (Pc at = pc; at != dominators[at]; at = dominators[at]) {
    Pc before = dominators[at];
    if (totals[before].width() <= noticeablyWider * totals[pc].width())
      continue;
    if (kernel.code[before].jumps && kernel.code[before].guard)
      return before;
    if (kernel.code[at].guard && !kernel.code[at].jumps)
      return at;
    return findLoopTest(kernel, at, dominators);
  }
  return std::nullopt;
}

void Activity::report(std::vector<TileSimActivity> &entries) const {
  std::vector<Pc> dominators = kernel.findDominators();
  for (Pc pc = 0; pc < totals.size(); ++pc) {
    if (totals[pc].turns == 0)
      continue;
    TileSimActivity &entry = entries.emplace_back(totals[pc].entry);
    entry.ptxLine = kernel.code[pc].statement->line;
    if (entry.idleLanes == 0 && entry.idleWarpLanes == 0)
      continue;
    if (std::optional<Pc> cause = findCause(pc, dominators))
      entry.causeLine = kernel.code[*cause].statement->line;
  }
}

} // namespace tile::sim
