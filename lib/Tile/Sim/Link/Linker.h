//===- Linker.h - Gives names their slots and addresses -------------------===//

#ifndef TILE_SIM_LINK_LINKER_H
#define TILE_SIM_LINK_LINKER_H

#include "Link/Kernel.h"

namespace tile::sim {

class Linker {
public:
  /// What a name stands for. `index` is 5 for `%r5`, declared by `%r<9>`.
  struct Meaning {
    const ptx::Declaration *declaration = nullptr;
    unsigned index = 0;
  };

  struct Placement {
    Pc start = 0;
    /// Holds, for each lane inside the function, the call that it came by.
    Slot caller = 0;
    bool finished = false;
  };

  Linker(const ptx::Module &module, const ptx::Function &entry,
         const GlobalAddresses &globals);
  Kernel link() &&;

  const ptx::Target &target() const { return kernel.module->target; }
  const ptx::Function &entry() const { return *kernel.entry; }
  bool hasWgmma() const { return kernel.hasWgmma; }

  Meaning lookUp(const ptx::Function &function, unsigned scope,
                 std::string_view name) const;
  const ptx::Function *findFunction(std::string_view name) const;
  const Placement &placement(const ptx::Function &function) const {
    return placements.at(&function);
  }

  Slot registerSlot(Meaning meaning);
  Slot constantSlot(uint64_t value);
  std::optional<Slot> specialRegisterSlot(std::string_view name);
  /// The address of a variable within its state space.
  uint64_t addressOf(const ptx::Declaration &variable);

  /// Takes the values written to `_`.
  static constexpr Slot sinkSlot = 0;
  /// Holds the carry of `add.cc`.
  static constexpr Slot carrySlot = 1;

private:
  void collect(const ptx::Function &function, unsigned depth);
  void placeParameters();
  void placeShared(const ptx::Declaration &variable);
  void decode(const ptx::Function &function);

  const GlobalAddresses &globals;
  Kernel kernel;
  /// Callees come before their callers, and so have lower ranks.
  std::vector<const ptx::Function *> functions;
  std::map<const ptx::Function *, Placement> placements;
  std::map<const ptx::Declaration *, uint64_t> addresses;
  std::map<std::pair<const ptx::Declaration *, unsigned>, Slot> registers;
  std::map<uint64_t, Slot> constants;
  /// At least the period of the widest swizzle.
  unsigned dynamicSharedAlignment = 1024;
};

} // namespace tile::sim

#endif // TILE_SIM_LINK_LINKER_H
