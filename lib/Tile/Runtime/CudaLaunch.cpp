//===- CudaLaunch.cpp - Loads programs and launches their kernels ---------===//

#include "CudaDriver.h"

#include "Tile/Runtime/Runtime.h"

#include <string>

using namespace tile::cuda;

struct TileCudaProgram {
  struct Kernel {
    Function function = nullptr;
    int staticSharedBytes = 0;
    /// The most that the driver lets a launch ask for at present.
    int dynamicSharedBytes = 0;
  };

  /// The program on one device.
  struct Instance {
    Module module = nullptr;
    std::map<std::string, Kernel, std::less<>> kernels;
  };

  // These need the device's context to be current, and return null on failure.
  Function prepare(const DeviceInfo &device, const char *name, int sharedBytes);
  Module load(const DeviceInfo &device);
  Kernel *findKernel(Instance &instance, const DeviceInfo &device,
                     const char *name);

  TileCudaDriver &driver;
  const std::string image;
  std::mutex mutex{};
  std::map<const DeviceInfo *, Instance> instances{};
};

Module TileCudaProgram::load(const DeviceInfo &device) {
  char log[4096] = {};
  JitOption options[] = {JitOption::ErrorLog, JitOption::ErrorLogBytes};
  void *values[] = {log, reinterpret_cast<void *>(sizeof log - 1)};
  RelaxedCapture relaxed(driver);
  Module module = nullptr;
  Result result =
      driver.cuModuleLoadDataEx(&module, image.c_str(), 2, options, values);
  if (result == Result::Success)
    return module;

  int version = 0;
  driver.cuDriverGetVersion(&version);
  std::string where = "on sm_" + std::to_string(device.capability) +
                      " with a driver for CUDA " +
                      std::to_string(version / 1000) + "." +
                      std::to_string(version % 1000 / 10);
  if (result == Result::UnsupportedPtxVersion)
    where += ", which is older than its PTX; update the driver, or use target "
             "cuda";
  driver.failed(result, "load the program", where.c_str(), log);
  return nullptr;
}

TileCudaProgram::Kernel *TileCudaProgram::findKernel(Instance &instance,
                                                     const DeviceInfo &device,
                                                     const char *name) {
  if (auto known = instance.kernels.find(name); known != instance.kernels.end())
    return &known->second;

  // A driver may put off loading a kernel's code until here.
  RelaxedCapture relaxed(driver);
  Kernel kernel;
  if (driver.failed(
          driver.cuModuleGetFunction(&kernel.function, instance.module, name),
          "load", name) ||
      driver.failed(driver.cuFuncGetAttribute(
                        &kernel.staticSharedBytes,
                        FunctionAttribute::StaticSharedBytes, kernel.function),
                    "inspect", name))
    return nullptr;
  kernel.dynamicSharedBytes = device.sharedBytes - kernel.staticSharedBytes;
  return &(instance.kernels[name] = kernel);
}

Function TileCudaProgram::prepare(const DeviceInfo &device, const char *name,
                                  int sharedBytes) {
  std::lock_guard<std::mutex> lock(mutex);
  Instance &instance = instances[&device];
  if (!instance.module)
    instance.module = load(device);
  Kernel *kernel =
      instance.module ? findKernel(instance, device, name) : nullptr;
  if (!kernel)
    return nullptr;
  if (sharedBytes <= kernel->dynamicSharedBytes)
    return kernel->function;

  if (sharedBytes > device.sharedBytesOptIn - kernel->staticSharedBytes) {
    TileFail("%s needs %lld bytes of shared memory, but the device has %d for "
             "a block",
             name,
             static_cast<long long>(sharedBytes) + kernel->staticSharedBytes,
             device.sharedBytesOptIn);
    return nullptr;
  }
  if (driver.failed(driver.cuFuncSetAttribute(
                        kernel->function,
                        FunctionAttribute::MaxDynamicSharedBytes, sharedBytes),
                    "reserve shared memory for", name))
    return nullptr;
  kernel->dynamicSharedBytes = sharedBytes;
  return kernel->function;
}

/// Calls `body` with the device's context current. Both return true on success.
template <typename Body>
static bool inContext(TileCudaDriver &driver, const DeviceInfo &device,
                      Body body) {
  if (driver.failed(driver.cuCtxPushCurrent_v2(device.context),
                    "enter the CUDA context"))
    return false;
  bool succeeded = body();
  Context popped = nullptr;
  Result result = driver.cuCtxPopCurrent_v2(&popped);
  return succeeded && !driver.failed(result, "leave the CUDA context");
}

TileCudaProgram *TileCudaCreateProgram(TileCudaDriver *driver,
                                       const void *image, int64_t bytes) {
  return new TileCudaProgram{
      *driver, std::string(static_cast<const char *>(image), bytes)};
}

void TileCudaDestroyProgram(TileCudaProgram *program) {
  if (!program)
    return;
  // This fails if the driver has shut down, and then nothing is left to free.
  TileCudaDriver &driver = program->driver;
  for (const auto &[device, instance] : program->instances)
    if (Module module = instance.module)
      inContext(driver, *device, [&] {
        return !driver.failed(driver.cuModuleUnload(module),
                              "unload the program");
      });
  delete program;
}

int32_t TileCudaLaunch(void *context, const char *kernel, int64_t gridX,
                       int64_t gridY, int64_t gridZ, int32_t blockX,
                       int32_t blockY, int32_t blockZ, int32_t sharedBytes,
                       void **params) {
  if (gridX <= 0 || gridY <= 0 || gridZ <= 0)
    return 0;
  if (!context)
    return TileFail("cannot run %s without a TileCudaContext", kernel);
  const TileCudaContext &where = *static_cast<TileCudaContext *>(context);
  TileCudaDriver &driver = where.program->driver;
  const DeviceInfo *device = driver.device(where.device);
  if (!device)
    return -1;

  const int64_t grid[] = {gridX, gridY, gridZ};
  for (int axis = 0; axis < 3; ++axis)
    if (grid[axis] > device->largestGrid[axis])
      return TileFail(
          "the grid of %s has %lld blocks along %c, but the device allows %d",
          kernel, static_cast<long long>(grid[axis]), "xyz"[axis],
          device->largestGrid[axis]);

  bool launched = inContext(driver, *device, [&] {
    Function function = where.program->prepare(*device, kernel, sharedBytes);
    return function &&
           !driver.failed(
               driver.cuLaunchKernel(function, gridX, gridY, gridZ, blockX,
                                     blockY, blockZ, sharedBytes,
                                     static_cast<Stream>(where.stream), params,
                                     /*extra=*/nullptr),
               "run", kernel);
  });
  return launched ? 0 : -1;
}
