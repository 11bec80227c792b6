//===- Driver.cpp - The CUDA driver API of libTileSim ---------------------===//
//
// As strict as a real driver about initialisation, contexts, handles, launch
// limits and stream capture, so that host code which works here works there. It
// differs in two ways: a launch has finished when it returns, and a failed
// launch leaves the context usable.
//
//===----------------------------------------------------------------------===//

#include "Checks/Counters.h"
#include "Machine/Launch.h"
#include "Machine/TensorMap.h"
#include "Streams.h"

#include <algorithm>
#include <cstring>

using namespace tile::cuda;
using namespace tile::sim;

TILE_CUDA_DRIVER_FUNCTIONS(TILE_SIM_DECLARE)
TILE_CUDA_OPTIONAL_FUNCTIONS(TILE_SIM_DECLARE)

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

PrimaryContext &contextOf(Device device) {
  require(gpu().devices.count(device), Result::InvalidDevice,
          format("there is no device %d", device));
  return gpu().devices[device];
}

/// The device as this thread's options make it.
DeviceProfile withOptions(DeviceProfile device) {
  if (thread.options.multiprocessors)
    device.multiprocessors = thread.options.multiprocessors;
  return device;
}

DeviceProfile deviceOf(Function function) {
  return withOptions(gpu().modules[moduleOf(function)].profile);
}

Context wrap(Device device) {
  return reinterpret_cast<Context>(&contextOf(device));
}

/// Refuses what is newer than the driver.
void checkVersion(const char *ptx) {
  const char *version = std::strstr(ptx, ".version");
  int major = 0, minor = 0;
  if (!gpu().refusesNewerPtx || !version)
    return;
  std::sscanf(version, ".version %d.%d", &major, &minor);
  // PTX 8.0 came with CUDA 12.0, and CUDA 12.6 brought no new version.
  int cuda = 1000 * (major + 4) + 10 * (minor + (major == 8 && minor >= 6));
  require(cuda <= gpu().driverVersion, Result::UnsupportedPtxVersion,
          format("the driver is too old for PTX %d.%d", major, minor));
}

/// The device of the default machine stands in for whichever card a specific
/// target names.
bool standsInForAnyCard() {
  return !gpu().refusesNewerPtx && currentDevice() == 0;
}

DeviceProfile chooseProfile(const ptx::Target &target) {
  if (target.suffix && standsInForAnyCard())
    return DeviceProfile::of(target.capability);
  return contextOf(currentDevice()).device;
}

/// Refuses a target that a device of capability `own` cannot run.
void checkTarget(const ptx::Target &target, unsigned own) {
  if (!target.suffix)
    return require(target.capability <= own || !gpu().refusesNewerPtx,
                   Result::InvalidPtx,
                   "the device is too old for PTX of " + target.str());
  bool isInFamily =
      target.capability / 10 == own / 10 && target.capability <= own;
  require(target.suffix == 'f' ? isInFamily : target.capability == own,
          Result::InvalidPtx,
          format("PTX for %s does not run on this device, which is sm_%u",
                 target.str().c_str(), own));
}

void unload(Module module) {
  forgetInGraphs(module);
  gpu().modules.erase(module);
}

uint8_t *hostMemory(DevicePointer address, size_t bytes, bool writes) {
  const GlobalMemory::Range *range = gpu().memory.nearest(address);
  uint8_t *host = range ? range->translate(address, bytes) : nullptr;
  // Constant memory, which the simulator owns, is read-only only to kernels.
  require(host && (range->writable || range->storage || !writes),
          Result::InvalidValue,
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

std::optional<Dim3> findClusterSize(const LaunchConfig &config) {
  std::optional<Dim3> size;
  for (unsigned i = 0; i < config.attributeCount; ++i) {
    const auto &[option, value] = config.attributes[i];
    if (option == LaunchOption::ClusterSize)
      size = {value[0], value[1], value[2]};
    else
      require(option == LaunchOption::NoOption ||
                  option == LaunchOption::ClusterScheduling ||
                  option == LaunchOption::DependentLaunch,
              Result::NotSupported,
              format("unknown launch attribute %d", int(option)));
  }
  return size;
}

void setClusterSize(const LoadedFunction &function, Launch &launch,
                    std::optional<Dim3> asked) {
  auto check = [](bool condition, const std::string &message) {
    require(condition, Result::InvalidClusterSize, message);
  };
  const ptx::Function &entry = *function.kernel.entry;
  std::optional<Dim3> required = entry.requiredCluster;
  if (!asked && !required)
    return check(!entry.needsCluster, "the kernel needs a cluster size");

  Dim3 size = asked ? *asked : *required, grid = launch.gridSize;
  check(launch.device.hasClusters(), "the device has no clusters");
  check(required.value_or(size).str() == size.str(),
        "the kernel requires a cluster of " + required.value_or(size).str() +
            ", not " + size.str());
  unsigned most =
      std::min(function.clusterLimit,
               entry.largestCluster.value_or(limits::largestCluster));
  check(size.count() != 0 && size.count() <= most,
        "a cluster of " + size.str() +
            format(" is empty or exceeds %u blocks", most));
  check(grid.x % size.x == 0 && grid.y % size.y == 0 && grid.z % size.z == 0,
        "a grid of " + grid.str() + " is not made of whole clusters of " +
            size.str());
  launch.clusterSize = size;
  launch.hasExplicitClusters = true;
}

/// A launch that keeps every limit, and has no parameters yet.
std::shared_ptr<Launch> planLaunch(Function function,
                                   const LaunchConfig &config) {
  require(gpu().modules[moduleOf(function)].device == currentDevice(),
          Result::InvalidHandle, "the function belongs to another context");
  const LoadedFunction &loaded = unwrap(function);
  auto plan = std::make_shared<Launch>(loaded.kernel, gpu().memory);
  plan->device = deviceOf(function);
  plan->gridSize = {config.grid[0], config.grid[1], config.grid[2]};
  plan->blockSize = {config.block[0], config.block[1], config.block[2]};
  plan->dynamicSharedBytes = config.sharedBytes;
  checkLimits(loaded, *plan);
  setClusterSize(loaded, *plan, findClusterSize(config));
  return plan;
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

/// Runs a launch like `plan`, which stays as it is so that a graph can repeat.
void run(const Launch &plan) {
  Launch launch(plan.kernel, plan.memory);
  launch.device = plan.device;
  launch.gridSize = plan.gridSize;
  launch.blockSize = plan.blockSize;
  launch.clusterSize = plan.clusterSize;
  launch.hasExplicitClusters = plan.hasExplicitClusters;
  launch.dynamicSharedBytes = plan.dynamicSharedBytes;
  launch.parameters = plan.parameters;
  launch.options = thread.options;
  DefaultFloatEnvironment environment;
  launch.run();
  recordOutcome(launch);
}

int attributeOf(DeviceAttribute attribute, const DeviceProfile &device) {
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
  case DeviceAttribute::MaxSharedBytesOptIn: return device.sharedBytes;
  case DeviceAttribute::Multiprocessors:     return device.multiprocessors;
  case DeviceAttribute::CapabilityMajor:     return device.capability / 10;
  case DeviceAttribute::CapabilityMinor:     return device.capability % 10;
  case DeviceAttribute::ClusterLaunch:       return device.hasClusters();
  case DeviceAttribute::WarpSize:            return 32;
  case DeviceAttribute::CacheBytes:          return device.cacheMiB << 20;
  case DeviceAttribute::MaxThreadsPerMultiprocessor:     return device.threadsPerMultiprocessor;
  case DeviceAttribute::MaxSharedBytesPerMultiprocessor: return device.sharedBytes + limits::reservedSharedBytes;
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
  case Result::IllegalState:       return "CUDA_ERROR_ILLEGAL_STATE";
  case Result::CaptureUnsupported: return "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED";
  case Result::CaptureInvalidated: return "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED";
  case Result::CaptureImplicit:    return "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT";
  case Result::InvalidClusterSize: return "CUDA_ERROR_INVALID_CLUSTER_SIZE";
  case Result::UnsupportedPtxVersion: return "CUDA_ERROR_UNSUPPORTED_PTX_VERSION";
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

Result cuDriverGetVersion(int *version) {
  return guarded(Needs::Nothing, [&] { *version = gpu().driverVersion; });
}

/// NVRTC asks for private functions of any driver that it finds, to use its
/// cache.
extern "C" TILE_EXPORT Result cuGetExportTable(const void **table,
                                               const void *) {
  *table = nullptr;
  return Result::NotSupported;
}

Result cuDeviceGetCount(int *count) {
  return guarded(Needs::Initialization, [&] { *count = gpu().deviceCount; });
}

Result cuDeviceGet(Device *device, int ordinal) {
  return guarded(Needs::Initialization, [&] {
    contextOf(ordinal);
    *device = ordinal;
  });
}

Result cuDeviceGetName(char *name, int bytes, Device device) {
  return guarded(Needs::Initialization, [&] {
    contextOf(device);
    std::snprintf(name, bytes, "Tile simulator");
  });
}

Result cuDeviceTotalMem_v2(size_t *bytes, Device device) {
  return guarded(Needs::Initialization, [&] {
    *bytes = size_t(contextOf(device).device.memoryGiB) << 30;
  });
}

Result cuDeviceGetAttribute(int *value, DeviceAttribute attribute,
                            Device device) {
  return guarded(Needs::Initialization, [&] {
    *value = attributeOf(attribute, withOptions(contextOf(device).device));
  });
}

Result cuDevicePrimaryCtxRetain(Context *context, Device device) {
  return guarded(Needs::Initialization, [&] {
    ++contextOf(device).retains;
    *context = wrap(device);
  });
}

Result cuDevicePrimaryCtxGetState(Device device, unsigned *flags,
                                  int *isActive) {
  return guarded(Needs::Initialization, [&] {
    *isActive = contextOf(device).retains != 0;
    *flags = 0;
  });
}

Result cuDevicePrimaryCtxRelease_v2(Device device) {
  return guarded(Needs::Initialization, [&] {
    unsigned &retains = contextOf(device).retains;
    require(retains, Result::InvalidContext, "the context is not retained");
    if (--retains != 0)
      return;
    for (auto next = gpu().modules.begin(); next != gpu().modules.end();)
      if (auto module = next++; module->second.device == device)
        unload(module->first);
  });
}

Result cuCtxPushCurrent_v2(Context context) {
  return guarded(Needs::Initialization, [&] {
    for (const auto &[device, primary] : gpu().devices)
      if (context == wrap(device))
        return thread.contexts.push_back(device);
    throw Error{Result::InvalidContext, "there is no such context"};
  });
}

Result cuCtxPopCurrent_v2(Context *context) {
  return guarded(Needs::Initialization, [&] {
    require(!thread.contexts.empty(), Result::InvalidContext,
            "the thread has no current context");
    if (context)
      *context = wrap(currentDevice());
    thread.contexts.pop_back();
  });
}

Result cuCtxGetDevice(Device *device) {
  return guarded(Needs::Context, [&] { *device = currentDevice(); });
}

//===--- Memory -----------------------------------------------------------===//

Result cuMemAlloc_v2(DevicePointer *address, size_t bytes) {
  return guarded(Needs::Context, [&] {
    checkCaptures("cuMemAlloc", Hazard::PotentiallyUnsafe);
    require(bytes != 0, Result::InvalidValue, "cannot allocate 0 bytes");
    *address = gpu().memory.allocate("an allocation", bytes).address;
  });
}

Result cuMemFree_v2(DevicePointer address) {
  return guarded(Needs::Context, [&] {
    checkCaptures("cuMemFree", Hazard::PotentiallyUnsafe);
    require(gpu().memory.release(address), Result::InvalidValue,
            format("no allocation begins at 0x%llx", address));
  });
}

Result cuMemcpyHtoD_v2(DevicePointer to, const void *from, size_t bytes) {
  return guarded(Needs::Context, [&] {
    checkCaptures("cuMemcpyHtoD", Hazard::PotentiallyUnsafe);
    std::memcpy(hostMemory(to, bytes, /*writes=*/true), from, bytes);
  });
}

Result cuMemcpyDtoH_v2(void *to, DevicePointer from, size_t bytes) {
  return guarded(Needs::Context, [&] {
    checkCaptures("cuMemcpyDtoH", Hazard::PotentiallyUnsafe);
    std::memcpy(to, hostMemory(from, bytes, /*writes=*/false), bytes);
  });
}

Result cuTensorMapEncodeTiled(TensorMap *map, MapElement element, uint32_t rank,
                              void *address, const uint64_t *sizes,
                              const uint64_t *strides, const uint32_t *box,
                              const uint32_t *steps, MapInterleave interleave,
                              MapSwizzle swizzle, MapPromotion promotion,
                              MapFill fill) {
  return guarded(Needs::Context, [&] {
    require(
        contextOf(currentDevice()).device.hasClusters() || standsInForAnyCard(),
        Result::NotSupported, "tensor maps need a device of sm_90 or later");
    // The compiler must not conclude the alignment from the pointer's type.
    void *volatile untyped = map;
    void *bytes = untyped;
    require(bytes &&
                reinterpret_cast<uintptr_t>(bytes) % DecodedMap::alignment == 0,
            Result::InvalidValue,
            format("a tensor map must be aligned to %u bytes",
                   DecodedMap::alignment));
    DecodedMap encoded = DecodedMap::encode(
        {unsigned(element), rank, reinterpret_cast<uintptr_t>(address), sizes,
         strides, box, steps, unsigned(interleave), unsigned(swizzle),
         unsigned(promotion), unsigned(fill)});
    std::memcpy(bytes, &encoded, sizeof encoded);
  });
}

//===--- Modules and launches ---------------------------------------------===//

Result cuModuleLoadDataEx(Module *module, const void *image,
                          unsigned optionCount, JitOption *options,
                          void **optionValues) {
  Result result = guarded(Needs::Context, [&] {
    checkCaptures("cuModuleLoadDataEx", Hazard::PotentiallyUnsafe);
    checkVersion(static_cast<const char *>(image));
    DefaultFloatEnvironment environment;
    auto loaded = std::make_unique<LoadedModule>(
        static_cast<const char *>(image), gpu().memory);
    DeviceProfile profile = chooseProfile(loaded->syntax().target);
    checkTarget(loaded->syntax().target, profile.capability);
    *module = reinterpret_cast<Module>(loaded.get());
    gpu().modules[*module] = {std::move(loaded), currentDevice(), profile};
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
  return guarded(Needs::Context, [&] {
    checkCaptures("cuModuleUnload", Hazard::Synchronizes);
    unwrap(module);
    unload(module);
  });
}

Result cuModuleGetFunction(Function *function, Module module,
                           const char *name) {
  return guarded(Needs::Context, [&] {
    DefaultFloatEnvironment environment;
    *function = reinterpret_cast<Function>(&unwrap(module).function(name));
  });
}

Result cuModuleGetGlobal_v2(DevicePointer *address, size_t *bytes,
                            Module module, const char *name) {
  return guarded(Needs::Context, [&] {
    auto [start, size] = unwrap(module).variable(name);
    if (address)
      *address = start;
    if (bytes)
      *bytes = size;
  });
}

Result cuFuncGetAttribute(int *value, FunctionAttribute attribute,
                          Function function) {
  return guarded(Needs::Context, [&] {
    if (attribute == FunctionAttribute::StaticSharedBytes)
      *value = int(unwrap(function).kernel.staticSharedBytes);
    else if (attribute == FunctionAttribute::MaxDynamicSharedBytes)
      *value = int(unwrap(function).dynamicSharedLimit);
    else if (attribute == FunctionAttribute::RequiredClusterWidth)
      *value = int(unwrap(function)
                       .kernel.entry->requiredCluster.value_or(Dim3{0, 0, 0})
                       .x);
    else
      throw Error{Result::InvalidValue,
                  format("unknown function attribute %d", int(attribute))};
  });
}

Result cuFuncSetAttribute(Function function, FunctionAttribute attribute,
                          int value) {
  return guarded(Needs::Context, [&] {
    if (attribute == FunctionAttribute::AllowsNonPortableClusters) {
      unwrap(function).clusterLimit =
          value ? limits::largestCluster : limits::portableCluster;
      return;
    }
    require(attribute == FunctionAttribute::MaxDynamicSharedBytes,
            Result::InvalidValue,
            format("cannot set function attribute %d", int(attribute)));
    LoadedFunction &loaded = unwrap(function);
    uint64_t total = loaded.kernel.staticSharedBytes + unsigned(value);
    unsigned limit = gpu().modules[moduleOf(function)].profile.sharedBytes;
    require(total <= limit, Result::InvalidValue,
            format("%lu bytes of shared memory exceed the device's limit of %u",
                   total, limit));
    loaded.dynamicSharedLimit = value;
  });
}

Result cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Stream stream,
                      void **parameters, void **extra) {
  LaunchConfig config{{gridX, gridY, gridZ},
                      {blockX, blockY, blockZ},
                      sharedBytes,
                      stream,
                      nullptr,
                      0};
  return cuLaunchKernelEx(&config, function, parameters, extra);
}

Result cuLaunchKernelEx(const LaunchConfig *config, Function function,
                        void **parameters, void **extra) {
  return guarded(Needs::Context, [&] {
    require(!extra, Result::NotSupported, "pass the parameters one by one");
    std::shared_ptr<Launch> plan = planLaunch(function, *config);
    copyParameters(*plan, parameters);
    enqueue(config->stream, moduleOf(function), [plan] { run(*plan); });
  });
}

Result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                   Function function,
                                                   int threads,
                                                   size_t sharedBytes) {
  return guarded(Needs::Context, [&] {
    require(threads > 0, Result::InvalidValue, "a block needs a thread");
    const LoadedFunction &loaded = unwrap(function);
    Launch launch(loaded.kernel, gpu().memory);
    launch.device = deviceOf(function);
    launch.blockSize.x = threads;
    launch.dynamicSharedBytes = sharedBytes;
    bool fits = launch.blockSize.x <= limits::threadsPerBlock &&
                sharedBytes <= loaded.dynamicSharedLimit;
    *blocks = fits ? int(launch.blocksPerMultiprocessor()) : 0;
  });
}

Result cuOccupancyMaxActiveClusters(int *clusters, Function function,
                                    const LaunchConfig *config) {
  return guarded(Needs::Context, [&] {
    std::shared_ptr<Launch> plan = planLaunch(function, *config);
    require(plan->hasExplicitClusters, Result::InvalidClusterSize,
            "neither the kernel nor the launch gives a cluster size");
    *clusters = int(plan->residentClusters());
  });
}
