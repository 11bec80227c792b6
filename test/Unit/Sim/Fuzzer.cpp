//===- Fuzzer.cpp - Feeds arbitrary text to the simulator -----------------===//
//
// A libFuzzer target. It parses its input, links every entry and runs each for
// a moment. Anything but a refusal is a bug. See docs/simulator.md.
//
//===----------------------------------------------------------------------===//

#include "LoadedModule.h"
#include "Machine/Launch.h"

#include <cstring>

using namespace tile::sim;

static void run(const Kernel &kernel, GlobalMemory &memory) {
  // A valid kernel may use more memory than the fuzzer allows.
  if (kernel.localBytes > 4096)
    return;
  Launch launch(kernel, memory);
  launch.gridSize = {2, 1, 1};
  launch.blockSize = {128, 1, 1};
  launch.dynamicSharedBytes = 1024;
  launch.options = {TileSimWarn, TileSimWarn, /*instructionBudget=*/200};

  uint64_t buffer = memory.allocate("the buffer", 4096).address;
  launch.parameters.resize(kernel.parameterBytes);
  for (const Region &parameter : kernel.parameters)
    if (parameter.bytes == sizeof buffer)
      std::memcpy(&launch.parameters[parameter.offset], &buffer, sizeof buffer);
  launch.run();
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  try {
    GlobalMemory memory;
    LoadedModule module(std::string(data, size), memory);
    for (const auto &[name, function] : module.syntax().functions)
      if (function.isEntry)
        run(module.function(name).kernel, memory);
  } catch (const Error &error) {
    if (error.code == Result::InvalidPtx &&
        error.message.rfind("PTX line ", 0) != 0)
      __builtin_trap();
  }
  return 0;
}
