//===- Device.h - The state behind the C interface ------------------------===//

#ifndef TILE_SIM_DEVICE_H
#define TILE_SIM_DEVICE_H

#include "DeviceProfile.h"
#include "LoadedModule.h"
#include "Tile/Sim/Sim.h"

#include <deque>
#include <mutex>

/// Gives a function of the driver API its linkage.
#define TILE_SIM_DECLARE(symbol, parameters)                                   \
  extern "C" TILE_EXPORT Result symbol parameters;

namespace tile::sim {

/// A device. Its address is the handle of its primary context.
struct PrimaryContext {
  DeviceProfile device;
  unsigned retains = 0;
};

struct PlacedModule {
  std::unique_ptr<LoadedModule> code;
  cuda::Device device;
  /// The card that runs it.
  DeviceProfile profile;
};

struct SimulatedDevice {
  std::mutex mutex;
  bool initialized = false;
  int driverVersion = 13000;
  /// Otherwise the device runs any PTX that is not for a specific GPU.
  bool refusesNewerPtx = false;
  /// By ordinal. Those of `TileSimFindDevice` lie beyond `deviceCount`.
  std::map<cuda::Device, PrimaryContext> devices{{0, {}}};
  int deviceCount = 1;
  GlobalMemory memory;
  std::map<cuda::Module, PlacedModule> modules;
};

struct ThreadState {
  /// The stack of current contexts, by their devices.
  std::vector<cuda::Device> contexts;
  cuda::CaptureMode captureMode = cuda::CaptureMode::Global;
  TileSimOptions options;
  TileSimReport report{};
  std::deque<std::string> warnings;
  std::string error, takenWarning;
};

SimulatedDevice &gpu();
extern thread_local ThreadState thread;

enum class Needs { Nothing, Initialization, Context };

/// Runs the body of an API function with the device locked, and turns what it
/// throws into a Result.
Result guarded(Needs needs, const std::function<void()> &body);

/// Throws an Error unless `condition` holds.
void require(bool condition, Result code, const std::string &message);

/// The device of the current context, in a body that needs one.
inline cuda::Device currentDevice() { return thread.contexts.back(); }

// These refuse a handle that is stale.
LoadedModule &unwrap(cuda::Module module);
LoadedFunction &unwrap(cuda::Function handle);
cuda::Module moduleOf(cuda::Function handle);

} // namespace tile::sim

#endif // TILE_SIM_DEVICE_H
