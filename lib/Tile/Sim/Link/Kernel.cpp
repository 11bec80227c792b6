//===- Kernel.cpp - Questions about a kernel's control flow ---------------===//

#include "Link/Kernel.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace tile::sim {

const Region *Kernel::leaveMirror(uint64_t &address) const {
  uint64_t tile = mirrors::tileAt(address);
  if (tile >= sharedTiles.size())
    return nullptr;
  address -= mirrors::startOf(tile);
  return &sharedTiles[tile];
}

std::string Kernel::locate(Pc pc) const {
  const ptx::Statement &statement = *code[pc].statement;
  std::string mnemonic = statement.mnemonic();
  auto file = module->files.find(statement.source.file);
  if (file == module->files.end() || statement.source.line == 0)
    return format("PTX line %u (%s)", statement.line, mnemonic.c_str());
  return format("%s:%u (PTX line %u, %s)", file->second.c_str(),
                statement.source.line, statement.line, mnemonic.c_str());
}

bool Kernel::leadsTo(Pc from, Pc to) const {
  std::vector<bool> seen(code.size());
  for (std::vector<Pc> pending{from}; !pending.empty();) {
    Pc pc = pending.back();
    pending.pop_back();
    for (Pc next : code[pc].successors) {
      if (code[next].rank > code[pc].rank && !seen[next]) {
        seen[next] = true;
        pending.push_back(next);
      }
    }
  }
  return seen[to];
}

std::vector<Pc> Kernel::findDominators() const {
  std::vector<Pc> dominators(code.size());
  std::iota(dominators.begin(), dominators.end(), 0);
  std::vector<Pc> order = dominators;
  auto isEarlier = [&](Pc a, Pc b) { return code[a].rank < code[b].rank; };
  std::sort(order.begin(), order.end(), isEarlier);

  for (Pc pc : order) {
    // Code that nothing reaches has no rank.
    if (pc != 0 && code[pc].rank == 0)
      continue;
    for (Pc next : code[pc].successors) {
      if (!isEarlier(pc, next))
        continue;
      Pc common = pc, other = dominators[next] == next ? pc : dominators[next];
      while (common != other) {
        Pc &later = isEarlier(common, other) ? other : common;
        later = dominators[later];
      }
      dominators[next] = common;
    }
  }
  return dominators;
}

// Ranks are a topological order of the control flow without its back edges, so
// lanes wait at a join for every arm, even one that was moved out of line.
void Kernel::rankFrom(Pc first) {
  struct Node {
    enum { New, Open, Closed } state = New;
    unsigned followed = 0, unrankedPredecessors = 0;
    std::vector<Pc> forward;
  };
  std::vector<Node> nodes(code.size() - first);
  auto node = [&](Pc pc) -> Node & { return nodes[pc - first]; };

  node(first).state = Node::Open;
  for (std::vector<Pc> path{first}; !path.empty();) {
    Node &current = node(path.back());
    const std::vector<Pc> &successors = code[path.back()].successors;
    if (current.followed == successors.size()) {
      current.state = Node::Closed;
      path.pop_back();
      continue;
    }
    Pc next = successors[current.followed++];
    if (node(next).state == Node::Open)
      continue;
    current.forward.push_back(next);
    ++node(next).unrankedPredecessors;
    if (node(next).state == Node::New) {
      node(next).state = Node::Open;
      path.push_back(next);
    }
  }

  unsigned rank = first;
  for (std::set<Pc> ready{first}; !ready.empty();) {
    Pc pc = ready.extract(ready.begin()).value();
    code[pc].rank = rank++;
    for (Pc next : node(pc).forward)
      if (--node(next).unrankedPredecessors == 0)
        ready.insert(next);
  }
}

} // namespace tile::sim
