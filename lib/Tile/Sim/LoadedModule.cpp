//===- LoadedModule.cpp - A PTX module on the simulated device ------------===//

#include "LoadedModule.h"

#include <cstring>

namespace tile::sim {

LoadedModule::Variables::~Variables() {
  for (auto [variable, address] : addresses)
    memory.release(address);
}

LoadedModule::LoadedModule(std::string ptx, GlobalMemory &memory)
    : text(std::move(ptx)), module(ptx::parse(text)), variables{memory, {}} {
  for (const auto &[name, variable] : module.variables) {
    if (variable.isExtern ||
        (variable.space != Space::Global && variable.space != Space::Const))
      continue;
    GlobalMemory::Range &range = memory.allocate(quote(name), variable.bytes);
    range.writable = variable.space == Space::Global;
    variables.addresses[&variable] = range.address;
  }
  for (auto [variable, address] : variables.addresses)
    initialize(*variable, memory.nearest(address)->host);
}

void LoadedModule::initialize(const ptx::Declaration &variable,
                              uint8_t *storage) const {
  for (const ptx::Operand &element : variable.initializer) {
    std::optional<uint64_t> value = element.literal(variable.type);
    if (auto named = module.variables.find(element.name);
        named != module.variables.end())
      if (auto at = variables.addresses.find(&named->second);
          at != variables.addresses.end())
        value = at->second + element.value;
    if (!value)
      refuseLine(variable.line, "the initializer of " + quote(variable.name) +
                                    " holds something other than numbers of "
                                    "its type and addresses of variables");
    std::memcpy(storage, &*value, variable.type.bytes());
    storage += variable.type.bytes();
  }
}

LoadedFunction &LoadedModule::function(std::string_view name) {
  if (auto linked = functions.find(name); linked != functions.end())
    return linked->second;

  auto found = module.functions.find(name);
  if (found == module.functions.end() || !found->second.isEntry) {
    std::string known;
    for (const auto &[other, function] : module.functions)
      known += function.isEntry ? " " + quote(other) : "";
    throw Error{Result::NotFound, "the module has no entry " + quote(name) +
                                      "; it has" +
                                      (known.empty() ? " none" : known)};
  }

  Kernel kernel = link(module, found->second, variables.addresses);
  uint64_t limit = limits::sharedBytes - kernel.staticSharedBytes;
  return functions[found->first] = {std::move(kernel), limit};
}

std::pair<uint64_t, uint64_t>
LoadedModule::variable(std::string_view name) const {
  for (const auto &[declared, address] : variables.addresses)
    if (declared->name == name)
      return {address, declared->bytes};
  throw Error{Result::NotFound, "the module has no variable " + quote(name)};
}

bool LoadedModule::owns(const LoadedFunction *function) const {
  for (const auto &[name, linked] : functions)
    if (&linked == function)
      return true;
  return false;
}

} // namespace tile::sim
