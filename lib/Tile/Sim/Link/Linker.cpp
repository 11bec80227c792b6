//===- Linker.cpp - Gives names their slots and addresses -----------------===//

#include "Link/Linker.h"

#include "Limits.h"
#include "Link/Decoder.h"
#include "Machine/SpecialRegisters.h"

#include <charconv>

namespace tile::sim {

using ptx::Declaration;

/// Unmapped bytes before each shared variable. A multiple of every useful
/// alignment, so that a variable is as misaligned as it would be on a GPU.
constexpr uint64_t sharedGap = 1024;
constexpr unsigned deepestCall = 256;

Kernel link(const ptx::Module &module, const ptx::Function &entry,
            const GlobalAddresses &globals) {
  return Linker(module, entry, globals).link();
}

Linker::Linker(const ptx::Module &module, const ptx::Function &entry,
               const GlobalAddresses &globals)
    : globals(globals) {
  kernel.module = &module;
  kernel.entry = &entry;
  kernel.slotCount = carrySlot + 1;
  kernel.dynamicSharedOffset = sharedGap;
}

Kernel Linker::link() && {
  placeParameters();
  collect(*kernel.entry, 0);
  kernel.dynamicSharedOffset =
      alignUp(kernel.dynamicSharedOffset, dynamicSharedAlignment);
  for (const ptx::Function *function : functions)
    decode(*function);
  kernel.start = placement(*kernel.entry).start;
  return std::move(kernel);
}

static Linker::Meaning findIn(const ptx::Declarations &names,
                              std::string_view name) {
  if (auto exact = names.find(name);
      exact != names.end() && exact->second.count == 0)
    return {&exact->second};

  unsigned index = 0;
  for (size_t stem = name.find_last_not_of("0123456789") + 1;
       stem < name.size(); ++stem) {
    auto range = names.find(name.substr(0, stem));
    if (range != names.end() &&
        std::from_chars(&name[stem], name.data() + name.size(), index).ec ==
            std::errc() &&
        index < range->second.count)
      return {&range->second, index};
  }
  return {};
}

Linker::Meaning Linker::lookUp(const ptx::Function &function, unsigned scope,
                               std::string_view name) const {
  for (;; scope = function.scopes[scope].parent) {
    if (Meaning found = findIn(function.scopes[scope].names, name);
        found.declaration)
      return found;
    if (scope == 0)
      return findIn(kernel.module->variables, name);
  }
}

const ptx::Function *Linker::findFunction(std::string_view name) const {
  auto found = kernel.module->functions.find(name);
  return found == kernel.module->functions.end() ? nullptr : &found->second;
}

/// Finds the functions and shared variables that `function` uses.
void Linker::collect(const ptx::Function &function, unsigned depth) {
  placements[&function].caller = kernel.slotCount++;
  for (const ptx::Statement &statement : function.body) {
    kernel.hasWgmma |= statement.opcode == "wgmma";
    for (const ptx::Operand &operand : statement.operands) {
      std::string_view name = operand.kind == ptx::Operand::Address
                                  ? operand.elements.front().name
                                  : operand.name;
      const Declaration *declared =
          lookUp(function, statement.scope, name).declaration;
      if (declared && declared->space == Space::Shared)
        placeShared(*declared);

      const ptx::Function *callee = findFunction(name);
      if (!callee || statement.opcode != "call")
        continue;
      if (!placements.count(callee) && depth < deepestCall)
        collect(*callee, depth + 1);
      if (!placements[callee].finished)
        refuseLine(statement.line, "the call to " + quote(name) +
                                       " is recursive or nested too deeply");
    }
  }
  placements[&function].finished = true;
  functions.push_back(&function);
}

void Linker::placeParameters() {
  for (std::string_view name : kernel.entry->parameters) {
    const Declaration &declared = kernel.entry->parameter(name);
    uint64_t offset = alignUp(kernel.parameterBytes, declared.alignment);
    kernel.parameters.push_back({name, offset, declared.bytes});
    kernel.parameterBytes = offset + declared.bytes;
    addresses[&declared] = windows::parameters + offset;
    if (declared.bytes == 0 || kernel.parameterBytes > limits::parameterBytes)
      refuseLine(declared.line,
                 format("parameters need a size, and at most %u bytes in all",
                        limits::parameterBytes));
  }
}

/// Reads a name such as `scores_bytes_256_to_512`.
static std::optional<Region> readTileName(std::string_view name) {
  auto takeNumberAfter = [&](std::string_view word, uint64_t &number) {
    size_t at = name.rfind(word);
    if (at == std::string_view::npos)
      return false;
    const char *last = name.data() + name.size();
    auto [end, error] =
        std::from_chars(name.data() + at + word.size(), last, number);
    name = name.substr(0, at);
    return error == std::errc() && end == last;
  };
  uint64_t begin = 0, end = 0;
  if (!takeNumberAfter("_to_", end) || !takeNumberAfter("_bytes_", begin) ||
      end < begin)
    return std::nullopt;
  return Region{name, begin, end - begin};
}

void Linker::placeShared(const Declaration &variable) {
  if (addresses.count(&variable))
    return;
  if (variable.isExtern) {
    dynamicSharedAlignment =
        std::max(dynamicSharedAlignment, variable.alignment);
    std::optional<Region> tile = readTileName(variable.name);
    if (tile && kernel.sharedTiles.size() < mirrors::count) {
      addresses[&variable] = mirrors::startOf(kernel.sharedTiles.size());
      kernel.sharedTiles.push_back(*tile);
    }
    return;
  }

  uint64_t offset = alignUp(kernel.dynamicSharedOffset, variable.alignment);
  addresses[&variable] = offset;
  kernel.sharedVariables.push_back({variable.name, offset, variable.bytes});
  kernel.dynamicSharedOffset = offset + variable.bytes + sharedGap;
  kernel.staticSharedBytes =
      alignUp(kernel.staticSharedBytes, variable.alignment) + variable.bytes;
  if (kernel.staticSharedBytes > limits::sharedBytes)
    refuseLine(
        variable.line,
        format("%lu bytes of static shared memory exceed the limit of %u",
               kernel.staticSharedBytes, limits::sharedBytes));
}

uint64_t Linker::addressOf(const Declaration &variable) {
  auto known = addresses.find(&variable);
  if (variable.space == Space::Shared && variable.isExtern)
    return kernel.dynamicSharedOffset +
           (known == addresses.end() ? 0 : known->second);
  if (known != addresses.end())
    return known->second;
  if (auto global = globals.find(&variable); global != globals.end())
    return global->second;
  if (variable.space != Space::Local && variable.space != Space::Param)
    refuseLine(variable.line, quote(variable.name) + " has no storage");

  uint64_t offset = alignUp(kernel.localBytes, variable.alignment);
  kernel.localBytes = offset + variable.bytes;
  if (kernel.localBytes > limits::localBytes)
    refuseLine(variable.line,
               format("%lu bytes of local memory exceed the limit of %u",
                      kernel.localBytes, limits::localBytes));
  return addresses[&variable] = offset;
}

Slot Linker::registerSlot(Meaning meaning) {
  auto [entry, isNew] = registers.try_emplace(
      {meaning.declaration, meaning.index}, kernel.slotCount);
  kernel.slotCount += isNew;
  return entry->second;
}

Slot Linker::constantSlot(uint64_t value) {
  auto [entry, isNew] = constants.try_emplace(value, kernel.slotCount);
  if (isNew)
    kernel.constants.emplace_back(kernel.slotCount++, value);
  return entry->second;
}

std::optional<Slot> Linker::specialRegisterSlot(std::string_view name) {
  SpecialRegister read = findSpecialRegister(name);
  if (!read)
    return std::nullopt;
  for (auto [slot, known] : kernel.specialRegisters)
    if (known == read)
      return slot;
  return kernel.specialRegisters.emplace_back(kernel.slotCount++, read).first;
}

void Linker::decode(const ptx::Function &function) {
  Pc start = placements[&function].start = kernel.code.size();
  for (const ptx::Statement &statement : function.body)
    kernel.code.push_back(
        Decoder(*this, function, statement, kernel.code.size()).decode());

  for (Pc pc = start; pc < kernel.code.size(); ++pc) {
    const Instruction &instruction = kernel.code[pc];
    for (Pc next : instruction.successors)
      kernel.code[next].joins |= instruction.transfers;
    kernel.code[pc].joins |= instruction.gathersWarp || instruction.onMeeting;
  }
  kernel.rankFrom(start);
}

} // namespace tile::sim
