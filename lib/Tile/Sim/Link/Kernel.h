//===- Kernel.h - A kernel ready to run -----------------------------------===//
//
// An entry and the functions that it calls, as one array of instructions.
// Without recursion every register and variable has one fixed place, so there
// are no stack frames.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_LINK_KERNEL_H
#define TILE_SIM_LINK_KERNEL_H

#include "Ptx/Syntax.h"

#include <functional>

namespace tile::sim {

class Warp;

/// An index into a warp's registers. Constants and special registers have
/// slots too, so an instruction reads all its operands in one way.
using Slot = uint32_t;

/// An index into a kernel's instructions.
using Pc = uint32_t;

struct Predicate {
  Slot slot;
  bool negated;
};

struct Address {
  Slot base;
  /// Addresses wrap at the width of their register or of their state space.
  uint64_t mask;
  uint64_t offset;
};

/// Executes an instruction for some lanes of a warp, at least one.
using Action = std::function<void(Warp &, LaneMask)>;

/// Ends an instruction for `lanes`, once the whole `group` that their member
/// mask names has come. The rest of it may be at other instructions.
using MeetingAction =
    std::function<void(Warp &, LaneMask lanes, LaneMask group)>;

struct Instruction {
  Action action;
  /// For a call: what is left to do once the callee has returned.
  Action onReturn;
  /// For an instruction with a member mask.
  MeetingAction onMeeting;
  std::optional<Predicate> guard;
  /// No lane executes it until all that have not exited have reached it.
  bool gathersWarp = false;

  /// Lanes may jump, wait or exit, so the warp must choose again who runs.
  bool transfers = false;
  /// It is a branch, a return or an exit, so its guard is its condition.
  bool jumps = false;
  /// Lanes from elsewhere may be waiting here.
  bool joins = false;
  /// Where lanes may go next within the function.
  std::vector<Pc> successors;
  /// Of lanes that have diverged, those at the lowest rank run first.
  unsigned rank = 0;

  /// Only in a kernel with `wgmma`, and only for its other instructions: the
  /// registers that it reads and writes.
  std::vector<Slot> reads, writes;

  const ptx::Statement *statement = nullptr;
};

/// A piece of a state space that holds one variable.
struct Region {
  std::string_view name;
  uint64_t offset;
  uint64_t bytes;
};

struct Kernel {
  const ptx::Module *module = nullptr;
  const ptx::Function *entry = nullptr;

  std::vector<Instruction> code;
  Pc start = 0;

  unsigned slotCount = 0;
  std::vector<std::pair<Slot, uint64_t>> constants;
  std::vector<std::pair<Slot, uint64_t (*)(const Warp &, unsigned lane)>>
      specialRegisters;

  std::vector<Region> parameters;
  uint64_t parameterBytes = 0;
  uint64_t localBytes = 0;
  /// In order of address, with gaps between them to catch overruns.
  std::vector<Region> sharedVariables;
  uint64_t staticSharedBytes = 0;
  uint64_t dynamicSharedOffset = 0;
  /// The parts of dynamic shared memory that have arrays of their own. Their
  /// offsets count from its start.
  std::vector<Region> sharedTiles;

  bool hasWgmma = false;

  /// If a shared `address` came from a tile's own array, turns it into the
  /// plain address of the same byte and returns the tile. Otherwise null.
  const Region *leaveMirror(uint64_t &address) const;

  /// For messages: "add.py:12 (PTX line 40, st.shared.f32)".
  std::string locate(Pc pc) const;

  /// Whether control can flow from `from` to `to` without going round a loop.
  bool leadsTo(Pc from, Pc to) const;

  /// For each instruction, the last that every path to it passes within its
  /// function. That of a function's first instruction is itself.
  std::vector<Pc> findDominators() const;

  /// Sets the ranks of the function that occupies the end of `code`.
  void rankFrom(Pc first);
};

/// The addresses of a module's variables in global and constant memory.
using GlobalAddresses = std::map<const ptx::Declaration *, uint64_t>;

/// Refuses whatever `entry` uses that the simulator does not know.
Kernel link(const ptx::Module &module, const ptx::Function &entry,
            const GlobalAddresses &globals);

/// Where each state space begins in the generic address space. Global and
/// constant addresses are generic already, and so are those of the entry's
/// parameters, which tells them from the parameters of calls, in local memory.
namespace windows {
constexpr uint64_t bytes = uint64_t(1) << 32;
constexpr uint64_t shared = uint64_t(1) << 56, local = uint64_t(2) << 56;
/// This one is small and low, since a 32-bit register may hold such an address.
constexpr uint64_t parameters = uint64_t(1) << 29, parameterBytes = uint64_t(1)
                                                                    << 20;

constexpr uint64_t of(Space space) {
  if (space == Space::Shared || space == Space::SharedCluster)
    return shared;
  return space == Space::Local ? local : 0;
}
} // namespace windows

/// On a GPU all `.extern .shared` arrays begin at one address. Here one that
/// names a tile begins in the middle of a mirror of that memory, so an address
/// tells which array it came from, whatever arithmetic made it. A mirror keeps
/// an address's low 18 bits, which are all that a matrix descriptor holds.
namespace mirrors {
constexpr uint64_t first = uint64_t(1) << 30, bytes = uint64_t(1) << 20;
constexpr uint64_t count = first / bytes;

constexpr uint64_t startOf(uint64_t tile) {
  return first + tile * bytes + bytes / 2;
}
/// At least `count` for an address that is in no mirror.
constexpr uint64_t tileAt(uint64_t address) {
  return (address - first) / bytes;
}
} // namespace mirrors

/// The addresses that `mapa` gives to the shared memory of another block.
namespace remote {
constexpr uint64_t first = uint64_t(1) << 31, bytes = uint64_t(1) << 24;
constexpr uint32_t ranks = first / bytes;

constexpr uint64_t at(uint32_t rank, uint64_t offset) {
  return first + rank * bytes + offset % bytes;
}
constexpr bool contains(uint64_t address) { return address - first < first; }
constexpr uint32_t rankOf(uint64_t address) {
  return (address - first) / bytes;
}
constexpr uint64_t offsetOf(uint64_t address) { return address % bytes; }
} // namespace remote

} // namespace tile::sim

#endif // TILE_SIM_LINK_KERNEL_H
