//===- Device.cpp - The state behind the C interface ----------------------===//

#include "Device.h"

namespace tile::sim {

// Never destroyed: modules may be unloaded while the process exits.
SimulatedDevice &gpu() {
  static auto *device = new SimulatedDevice;
  return *device;
}

thread_local ThreadState thread;

void require(bool condition, Result code, const std::string &message) {
  if (!condition)
    throw Error{code, message};
}

Result guarded(Needs needs, const std::function<void()> &body) {
  std::lock_guard<std::mutex> lock(gpu().mutex);
  try {
    require(needs == Needs::Nothing || gpu().initialized,
            Result::NotInitialized, "cuInit has not been called");
    require(needs != Needs::Context || (!thread.contexts.empty() &&
                                        gpu().devices[currentDevice()].retains),
            Result::InvalidContext, "the thread has no current context");
    body();
    return Result::Success;
  } catch (const Error &error) {
    thread.error = error.message;
    return error.code;
  } catch (const std::bad_alloc &) {
    thread.error = "the simulator ran out of memory";
    return Result::OutOfMemory;
  }
}

LoadedModule &unwrap(cuda::Module module) {
  auto found = gpu().modules.find(module);
  require(found != gpu().modules.end(), Result::InvalidHandle,
          "the module is not loaded");
  return *found->second.code;
}

cuda::Module moduleOf(cuda::Function handle) {
  for (const auto &[key, module] : gpu().modules)
    if (module.code->owns(reinterpret_cast<LoadedFunction *>(handle)))
      return key;
  throw Error{Result::InvalidHandle, "the function is in no loaded module"};
}

LoadedFunction &unwrap(cuda::Function handle) {
  moduleOf(handle);
  return *reinterpret_cast<LoadedFunction *>(handle);
}

} // namespace tile::sim
