//===- Driver.cpp - The CUDA driver API of libTileSim ---------------------===//
//
// As strict as a real driver about initialisation, contexts, handles and launch
// limits, so that host code which works here works there. It differs in two
// ways: a launch has finished when it returns, and a failed launch leaves the
// context usable.
//
//===----------------------------------------------------------------------===//

#include "Checks/Counters.h"
#include "Device.h"
#include "Machine/Launch.h"

#include <algorithm>
#include <cstring>

using namespace tile::cuda;
using namespace tile::sim;

#define DECLARE(symbol, parameters)                                            \
  extern "C" TILE_EXPORT Result symbol parameters;
TILE_CUDA_DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE

namespace {

/// Kernels must not see the caller's rounding mode or flushing of subnormals.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment &) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

void checkDevice(Device device) {
  require(device == 0, Result::InvalidDevice,
          format("there is no device %d", device));
}

void checkStream(Stream stream) {
  // 1 and 2 are the legacy and per-thread default streams.
  require(reinterpret_cast<uintptr_t>(stream) <= 2, Result::InvalidHandle,
          "the simulator has only the default streams");
}

uint8_t *hostMemory(DevicePointer address, size_t bytes, bool writes) {
  const GlobalMemory::Range *range = gpu().memory.nearest(address);
  uint8_t *host = range ? range->translate(address, bytes) : nullptr;
  require(host && (range->writable || !writes), Result::InvalidValue,
          format("cannot copy %zu bytes at 0x%llx", bytes, address));
  return host;
}

void checkLimits(const LoadedFunction &function, const Launch &launch) {
  auto fits = [](Dim3 size, Dim3 limit) {
    return size.x && size.y && size.z && size.x <= limit.x &&
           size.y <= limit.y && size.z <= limit.z;
  };
  auto check = [](bool condition, const std::string &message) {
    require(condition, Result::InvalidValue, message);
  };
  Dim3 block = launch.blockSize;
  check(fits(launch.gridSize, limits::grid),
        "a grid of " + launch.gridSize.str() + " is empty or exceeds " +
            limits::grid.str());
  check(fits(block, limits::block) && block.count() <= limits::threadsPerBlock,
        "a block of " + block.str() + " is empty or exceeds " +
            limits::block.str() +
            format(" or %u threads", limits::threadsPerBlock));

  const ptx::Function &entry = *function.kernel.entry;
  Dim3 required = entry.requiredBlock.value_or(block),
       largest = entry.largestBlock.value_or(block);
  check(fits(block, required) && fits(required, block),
        "the kernel requires a block of " + required.str() + ", not " +
            block.str());
  check(block.count() <= largest.count(),
        format("the kernel allows %lu threads in a block, not %lu",
               largest.count(), block.count()));
  check(
      launch.dynamicSharedBytes <= function.dynamicSharedLimit,
      format(
          "%u bytes of dynamic shared memory exceed the kernel's limit of %lu",
          launch.dynamicSharedBytes, function.dynamicSharedLimit));
}

void copyParameters(Launch &launch, void **values) {
  launch.parameters.resize(launch.kernel.parameterBytes);
  for (const Region &parameter : launch.kernel.parameters) {
    require(values && *values, Result::InvalidValue,
            "no value for " + quote(parameter.name));
    std::memcpy(&launch.parameters[parameter.offset], *values++,
                parameter.bytes);
  }
}

void recordOutcome(const Launch &launch) {
  // A caller that never takes its warnings must not run out of memory.
  constexpr size_t mostWarnings = 256;
  for (const auto &[pc, warning] : launch.warnings)
    if (thread.warnings.size() < mostWarnings)
      thread.warnings.push_back(warning);
  accumulate(thread.report, launch.report);
}

int attributeOf(DeviceAttribute attribute) {
  switch (attribute) {
    // clang-format off
  case DeviceAttribute::MaxThreadsPerBlock:  return limits::threadsPerBlock;
  case DeviceAttribute::MaxBlockX:           return limits::block.x;
  case DeviceAttribute::MaxBlockY:           return limits::block.y;
  case DeviceAttribute::MaxBlockZ:           return limits::block.z;
  case DeviceAttribute::MaxGridX:            return limits::grid.x;
  case DeviceAttribute::MaxGridY:            return limits::grid.y;
  case DeviceAttribute::MaxGridZ:            return limits::grid.z;
  case DeviceAttribute::MaxSharedBytes:      return limits::sharedBytes;
  case DeviceAttribute::MaxSharedBytesOptIn: return limits::sharedBytesOptIn;
  case DeviceAttribute::Multiprocessors:     return limits::multiprocessors;
  case DeviceAttribute::CapabilityMajor:     return limits::capabilityMajor;
  case DeviceAttribute::CapabilityMinor:     return limits::capabilityMinor;
    // clang-format on
  }
  throw Error{Result::InvalidValue,
              format("unknown device attribute %d", int(attribute))};
}

const char *nameOf(Result result) {
  switch (result) {
    // clang-format off
  case Result::Success:            return "CUDA_SUCCESS";
  case Result::InvalidValue:       return "CUDA_ERROR_INVALID_VALUE";
  case Result::OutOfMemory:        return "CUDA_ERROR_OUT_OF_MEMORY";
  case Result::NotInitialized:     return "CUDA_ERROR_NOT_INITIALIZED";
  case Result::InvalidDevice:      return "CUDA_ERROR_INVALID_DEVICE";
  case Result::InvalidContext:     return "CUDA_ERROR_INVALID_CONTEXT";
  case Result::InvalidPtx:         return "CUDA_ERROR_INVALID_PTX";
  case Result::InvalidHandle:      return "CUDA_ERROR_INVALID_HANDLE";
  case Result::NotFound:           return "CUDA_ERROR_NOT_FOUND";
  case Result::IllegalAddress:     return "CUDA_ERROR_ILLEGAL_ADDRESS";
  case Result::LaunchTimeout:      return "CUDA_ERROR_LAUNCH_TIMEOUT";
  case Result::Assert:             return "CUDA_ERROR_ASSERT";
  case Result::IllegalInstruction: return "CUDA_ERROR_ILLEGAL_INSTRUCTION";
  case Result::MisalignedAddress:  return "CUDA_ERROR_MISALIGNED_ADDRESS";
  case Result::LaunchFailed:       return "CUDA_ERROR_LAUNCH_FAILED";
  case Result::NotSupported:       return "CUDA_ERROR_NOT_SUPPORTED";
    // clang-format on
  }
  return nullptr;
}

} // namespace

//===--- Devices and contexts ---------------------------------------------===//

Result cuInit(unsigned flags) {
  return guarded(Needs::Nothing, [&] {
    require(flags == 0, Result::InvalidValue, "the flags of cuInit must be 0");
    gpu().initialized = true;
  });
}

Result cuGetErrorName(Result error, const char **name) {
  *name = nameOf(error);
  return *name ? Result::Success : Result::InvalidValue;
}

Result cuDeviceGetCount(int *count) {
  return guarded(Needs::Initialization, [&] { *count = 1; });
}

Result cuDeviceGet(Device *device, int ordinal) {
  return guarded(Needs::Initialization, [&] {
    checkDevice(ordinal);
    *device = ordinal;
  });
}

Result cuDeviceGetAttribute(int *value, DeviceAttribute attribute,
                            Device device) {
  return guarded(Needs::Initialization, [&] {
    checkDevice(device);
    *value = attributeOf(attribute);
  });
}

Result cuDevicePrimaryCtxRetain(Context *context, Device device) {
  return guarded(Needs::Initialization, [&] {
    checkDevice(device);
    ++gpu().contextRetains;
    *context = gpu().primaryContext();
  });
}

Result cuDevicePrimaryCtxRelease_v2(Device device) {
  return guarded(Needs::Initialization, [&] {
    checkDevice(device);
    require(gpu().contextRetains, Result::InvalidContext,
            "the context is not retained");
    if (--gpu().contextRetains == 0)
      gpu().modules.clear();
  });
}

Result cuCtxPushCurrent_v2(Context context) {
  return guarded(Needs::Initialization, [&] {
    require(context == gpu().primaryContext(), Result::InvalidContext,
            "there is no such context");
    ++thread.contextDepth;
  });
}

Result cuCtxPopCurrent_v2(Context *context) {
  return guarded(Needs::Initialization, [&] {
    require(thread.contextDepth, Result::InvalidContext,
            "the thread has no current context");
    --thread.contextDepth;
    if (context)
      *context = gpu().primaryContext();
  });
}

Result cuStreamSynchronize(Stream stream) {
  return guarded(Needs::Context, [&] { checkStream(stream); });
}

//===--- Memory -----------------------------------------------------------===//

Result cuMemAlloc_v2(DevicePointer *address, size_t bytes) {
  return guarded(Needs::Context, [&] {
    require(bytes != 0, Result::InvalidValue, "cannot allocate 0 bytes");
    *address = gpu().memory.allocate("an allocation", bytes).address;
  });
}

Result cuMemFree_v2(DevicePointer address) {
  return guarded(Needs::Context, [&] {
    require(gpu().memory.release(address), Result::InvalidValue,
            format("no allocation begins at 0x%llx", address));
  });
}

Result cuMemcpyHtoD_v2(DevicePointer to, const void *from, size_t bytes) {
  return guarded(Needs::Context, [&] {
    std::memcpy(hostMemory(to, bytes, /*writes=*/true), from, bytes);
  });
}

Result cuMemcpyDtoH_v2(void *to, DevicePointer from, size_t bytes) {
  return guarded(Needs::Context, [&] {
    std::memcpy(to, hostMemory(from, bytes, /*writes=*/false), bytes);
  });
}

//===--- Modules and launches ---------------------------------------------===//

Result cuModuleLoadDataEx(Module *module, const void *image,
                          unsigned optionCount, JitOption *options,
                          void **optionValues) {
  Result result = guarded(Needs::Context, [&] {
    DefaultFloatEnvironment environment;
    auto loaded = std::make_unique<LoadedModule>(
        static_cast<const char *>(image), gpu().memory);
    *module = reinterpret_cast<Module>(loaded.get());
    gpu().modules[*module] = std::move(loaded);
  });

  auto option = [&](JitOption wanted) {
    JitOption *found = std::find(options, options + optionCount, wanted);
    return found == options + optionCount ? nullptr
                                          : optionValues[found - options];
  };
  if (auto *log = static_cast<char *>(option(JitOption::ErrorLog)))
    std::snprintf(log,
                  reinterpret_cast<uintptr_t>(option(JitOption::ErrorLogBytes)),
                  "%s", result == Result::Success ? "" : thread.error.c_str());
  return result;
}

Result cuModuleUnload(Module module) {
  return guarded(Needs::Context, [&] { gpu().modules.erase(&unwrap(module)); });
}

Result cuModuleGetFunction(Function *function, Module module,
                           const char *name) {
  return guarded(Needs::Context, [&] {
    DefaultFloatEnvironment environment;
    *function = reinterpret_cast<Function>(&unwrap(module).function(name));
  });
}

Result cuFuncGetAttribute(int *value, FunctionAttribute attribute,
                          Function function) {
  return guarded(Needs::Context, [&] {
    if (attribute == FunctionAttribute::StaticSharedBytes)
      *value = int(unwrap(function).kernel.staticSharedBytes);
    else if (attribute == FunctionAttribute::MaxDynamicSharedBytes)
      *value = int(unwrap(function).dynamicSharedLimit);
    else
      throw Error{Result::InvalidValue,
                  format("unknown function attribute %d", int(attribute))};
  });
}

Result cuFuncSetAttribute(Function function, FunctionAttribute attribute,
                          int value) {
  return guarded(Needs::Context, [&] {
    require(attribute == FunctionAttribute::MaxDynamicSharedBytes,
            Result::InvalidValue,
            format("cannot set function attribute %d", int(attribute)));
    LoadedFunction &loaded = unwrap(function);
    uint64_t total = loaded.kernel.staticSharedBytes + unsigned(value);
    require(total <= limits::sharedBytesOptIn, Result::InvalidValue,
            format("%lu bytes of shared memory exceed the device's limit of %u",
                   total, limits::sharedBytesOptIn));
    loaded.dynamicSharedLimit = value;
  });
}

Result cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Stream stream,
                      void **parameters, void **extra) {
  return guarded(Needs::Context, [&] {
    require(!extra, Result::NotSupported, "pass the parameters one by one");
    checkStream(stream);
    const LoadedFunction &loaded = unwrap(function);
    Launch launch(loaded.kernel, gpu().memory);
    launch.gridSize = {gridX, gridY, gridZ};
    launch.blockSize = {blockX, blockY, blockZ};
    launch.dynamicSharedBytes = sharedBytes;
    launch.options = thread.options;
    checkLimits(loaded, launch);
    copyParameters(launch, parameters);

    DefaultFloatEnvironment environment;
    launch.run();
    recordOutcome(launch);
  });
}
