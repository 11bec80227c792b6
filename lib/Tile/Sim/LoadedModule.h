//===- LoadedModule.h - A PTX module on the simulated device --------------===//

#ifndef TILE_SIM_LOADEDMODULE_H
#define TILE_SIM_LOADEDMODULE_H

#include "Limits.h"
#include "Link/Kernel.h"
#include "Machine/GlobalMemory.h"

namespace tile::sim {

struct LoadedFunction {
  Kernel kernel;
  /// The most that a launch may ask for. A caller must opt in to more.
  uint64_t dynamicSharedLimit;
  unsigned clusterLimit = limits::portableCluster;
};

class LoadedModule {
public:
  /// Parses `ptx` and gives the module's variables their memory.
  LoadedModule(std::string ptx, GlobalMemory &memory);
  LoadedModule(const LoadedModule &) = delete;

  /// Links the entry, the first time that it is asked for.
  LoadedFunction &function(std::string_view name);
  bool owns(const LoadedFunction *function) const;

  /// The address and size of a variable in global or constant memory.
  std::pair<uint64_t, uint64_t> variable(std::string_view name) const;

  const ptx::Module &syntax() const { return module; }

private:
  /// The module's variables, released even if loading fails halfway.
  struct Variables {
    GlobalMemory &memory;
    GlobalAddresses addresses;
    ~Variables();
  };

  void initialize(const ptx::Declaration &variable, uint8_t *storage) const;

  std::string text;
  ptx::Module module;
  Variables variables;
  std::map<std::string_view, LoadedFunction> functions;
};

} // namespace tile::sim

#endif // TILE_SIM_LOADEDMODULE_H
