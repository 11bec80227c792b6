//===- CudaDriver.cpp - A CUDA driver, loaded at run time -----------------===//

#include "CudaDriver.h"

#include "Tile/Runtime/Runtime.h"

#include <dlfcn.h>
#include <memory>
#include <string>

using namespace tile::cuda;

/// A GPU reports these in every call after the launch that caused them.
static bool isFault(Result result) {
  return result == Result::IllegalAddress || result == Result::LaunchTimeout ||
         result == Result::Assert || result == Result::IllegalInstruction ||
         result == Result::MisalignedAddress || result == Result::LaunchFailed;
}

bool TileCudaDriver::failed(Result result, const char *action,
                            const char *object, const char *log) const {
  if (result == Result::Success)
    return false;
  const char *name = nullptr;
  if (cuGetErrorName(result, &name) != Result::Success)
    name = "unknown CUDA error";
  if (explainFailure)
    log = explainFailure();
  else if (isFault(result))
    log = "an earlier kernel failed on the GPU, and this process cannot use it "
          "again";
  TileFail("cannot %s%s%s: %s (%d)%s%s", action, *object ? " " : "", object,
           name, int(result), *log ? "\n" : "", log);
  return true;
}

std::optional<DeviceInfo> TileCudaDriver::describe(int ordinal) const {
  std::string number = std::to_string(ordinal);
  auto unusable = [&](Result result) {
    return failed(result, "use CUDA device", number.c_str());
  };
  DeviceInfo info;
  if (unusable(cuDeviceGet(&info.handle, ordinal)))
    return std::nullopt;

  int major = 0, minor = 0;
  for (auto [attribute, value] :
       {std::pair(DeviceAttribute::CapabilityMajor, &major),
        {DeviceAttribute::CapabilityMinor, &minor},
        {DeviceAttribute::MaxGridX, &info.largestGrid[0]},
        {DeviceAttribute::MaxGridY, &info.largestGrid[1]},
        {DeviceAttribute::MaxGridZ, &info.largestGrid[2]},
        {DeviceAttribute::MaxSharedBytes, &info.sharedBytes},
        {DeviceAttribute::MaxSharedBytesOptIn, &info.sharedBytesOptIn}})
    if (unusable(cuDeviceGetAttribute(value, attribute, info.handle)))
      return std::nullopt;
  info.capability = 10 * major + minor;
  return info;
}

const DeviceInfo *TileCudaDriver::device(int ordinal) {
  std::lock_guard<std::mutex> lock(mutex);
  if (auto known = devices.find(ordinal); known != devices.end())
    return &known->second;

  std::optional<DeviceInfo> info = describe(ordinal);
  RelaxedCapture relaxed(*this);
  if (!info || failed(cuDevicePrimaryCtxRetain(&info->context, info->handle),
                      "open CUDA device", std::to_string(ordinal).c_str()))
    return nullptr;
  return &(devices[ordinal] = *info);
}

template <typename Pointer>
static bool findSymbol(void *library, const char *name, Pointer &pointer) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, name));
  return pointer != nullptr;
}

static std::unique_ptr<TileCudaDriver> load(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    TileFail("cannot load the CUDA driver: %s", dlerror());
    return nullptr;
  }

  auto driver = std::make_unique<TileCudaDriver>();
#define FIND(symbol, parameters)                                               \
  if (!findSymbol(library, #symbol, driver->symbol)) {                         \
    TileFail("the CUDA driver %s has no function %s", path, #symbol);          \
    return nullptr;                                                            \
  }
  TILE_CUDA_RUNTIME_FUNCTIONS(FIND)
#undef FIND
  findSymbol(library, "TileSimLastError", driver->explainFailure);

  if (driver->failed(driver->cuInit(0), "initialise the CUDA driver"))
    return nullptr;
  return driver;
}

TileCudaDriver *TileCudaOpenDriver(const char *library) {
  static std::mutex mutex;
  // Never destroyed: programs may outlive static destructors.
  static auto &drivers =
      *new std::map<std::string, std::unique_ptr<TileCudaDriver>>;

  const char *path = library ? library : "libcuda.so.1";
  std::lock_guard<std::mutex> lock(mutex);
  std::unique_ptr<TileCudaDriver> &driver = drivers[path];
  if (!driver)
    driver = load(path);
  return driver.get();
}

int32_t TileCudaCapability(TileCudaDriver *driver, int32_t device) {
  std::optional<DeviceInfo> info = driver->describe(device);
  return info ? info->capability : -1;
}
