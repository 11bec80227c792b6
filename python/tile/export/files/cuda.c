// Launches kernels through the CUDA driver. The first launch loads the driver, so the library
// loads, and infers shapes, on a machine without one. No module is ever unloaded, because a CUDA
// graph may hold its kernels.

#include "support.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

#define DRIVER_FUNCTIONS(X)                                                                        \
  X(cuInit) X(cuGetErrorName) X(cuDeviceGet) X(cuDevicePrimaryCtxRetain) X(cuCtxPushCurrent_v2)    \
  X(cuCtxPopCurrent_v2) X(cuModuleLoadDataEx) X(cuModuleGetFunction) X(cuFuncSetAttribute)         \
  X(cuLaunchKernel) X(cuCtxGetDevice) X(cuDeviceGetAttribute) X(cuDriverGetVersion)                \
  X(cuThreadExchangeStreamCaptureMode)
#define DECLARE(name) __typeof__(name) *name;
#define LOOK_UP(name) found &= (*(void **)&driver.name = dlsym(library, #name)) != NULL;

/// Guards all of the following, and every image's modules.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  DRIVER_FUNCTIONS(DECLARE)
} driver;
static bool is_open;
static CUcontext contexts[TILE_MAX_DEVICES];

static bool succeeded(CUresult result, const char *action, const char *subject) {
  if (result == CUDA_SUCCESS)
    return true;
  const char *name = NULL;
  driver.cuGetErrorName(result, &name);
  TileFail("cannot %s %s: %s", action, subject, name ? name : "unknown CUDA error");
  return false;
}

static bool open_driver(void) {
  if (is_open)
    return true;
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  bool found = library != NULL;
  if (found) {
    DRIVER_FUNCTIONS(LOOK_UP)
  }
  if (!found) {
    const char *reason = dlerror();
    TileFail("cannot load the CUDA driver: %s", reason ? reason : "it lacks a function");
    return false;
  }
  return is_open = succeeded(driver.cuInit(0), "start", "the CUDA driver");
}

int32_t TileCudaCurrentDevice(void) {
  CUdevice device = 0;
  pthread_mutex_lock(&lock);
  if (!open_driver() || driver.cuCtxGetDevice(&device) != CUDA_SUCCESS)
    device = 0;
  pthread_mutex_unlock(&lock);
  return device;
}

/// Returns 80 for an sm_80 device.
static long long find_capability(CUdevice device) {
  int major = 0, minor = 0;
  driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return 10 * major + minor;
}

static bool open_device(int32_t ordinal) {
  CUdevice device;
  if (!succeeded(driver.cuDeviceGet(&device, ordinal), "find", "the device"))
    return false;
  if (find_capability(device) < 80) {
    TileFail("these kernels need a GPU of sm_80 or later, but device %lld is sm_%lld",
             (long long)ordinal, find_capability(device));
    return false;
  }
  return succeeded(driver.cuDevicePrimaryCtxRetain(&contexts[ordinal], device), "open",
                   "the device");
}

/// The cubin suits one architecture and any driver of the toolkit's major version. The PTX suits
/// any later architecture, but no driver that is older than the toolkit.
static bool load(TileCudaImage *image, int32_t ordinal, const char *kernel) {
  CUmodule module;
  CUresult result = driver.cuModuleLoadDataEx(&module, image->cubin, 0, NULL, NULL);
  if (result != CUDA_SUCCESS)
    result = driver.cuModuleLoadDataEx(&module, image->ptx, 0, NULL, NULL);
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    int version = 0;
    driver.cuDriverGetVersion(&version);
    TileFail("cannot load %s: it was built with CUDA %lld.%lld, but the driver is for CUDA "
             "%lld.%lld; update the driver, or build with a toolkit that is no newer",
             kernel, CUDA_VERSION / 1000LL, CUDA_VERSION % 1000 / 10LL, version / 1000LL,
             version % 1000 / 10LL);
    return false;
  }
  if (!succeeded(result, "load", kernel))
    return false;
  image->modules[ordinal] = module;
  return true;
}

/// Finds a kernel and leaves the device's primary context current, or else returns null.
static CUfunction enter(TileCudaImage *image, int32_t ordinal, const char *kernel,
                        int32_t shared_bytes) {
  CUfunction function = NULL;
  pthread_mutex_lock(&lock);
  if (open_driver()) {
    // In any other mode, setting up could spoil a capture, even that of another thread.
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    if ((contexts[ordinal] || open_device(ordinal)) &&
        succeeded(driver.cuCtxPushCurrent_v2(contexts[ordinal]), "enter", "the CUDA context")) {
      bool is_ready =
          (image->modules[ordinal] || load(image, ordinal, kernel)) &&
          succeeded(driver.cuModuleGetFunction(&function, image->modules[ordinal], kernel), "find",
                    kernel) &&
          (shared_bytes == 0 ||
           succeeded(driver.cuFuncSetAttribute(
                         function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes),
                     "reserve shared memory for", kernel));
      if (!is_ready) {
        function = NULL;
        driver.cuCtxPopCurrent_v2(&(CUcontext){NULL});
      }
    }
    driver.cuThreadExchangeStreamCaptureMode(&mode);
  }
  pthread_mutex_unlock(&lock);
  return function;
}

int32_t TileCudaLaunch(void *context, const char *kernel, int64_t grid_x, int64_t grid_y,
                       int64_t grid_z, int32_t threads_x, int32_t threads_y, int32_t threads_z,
                       int32_t shared_bytes, void **arguments) {
  const TileCudaContext *where = context;
  if (grid_x <= 0 || grid_y <= 0 || grid_z <= 0)
    return 0;
  if (grid_x > INT32_MAX || grid_y > UINT16_MAX || grid_z > UINT16_MAX)
    return TileFail("the grid of %s is too large for CUDA: %lld x %lld x %lld", kernel,
                    (long long)grid_x, (long long)grid_y, (long long)grid_z);
  if (where->device < 0 || where->device >= TILE_MAX_DEVICES)
    return TileFail("there is no CUDA device %lld", (long long)where->device);
  CUfunction function = enter(where->image, where->device, kernel, shared_bytes);
  if (!function)
    return -1;

  CUresult result = driver.cuLaunchKernel(function, grid_x, grid_y, grid_z, threads_x, threads_y,
                                          threads_z, shared_bytes, where->stream, arguments, NULL);
  driver.cuCtxPopCurrent_v2(&(CUcontext){NULL});
  return succeeded(result, "run", kernel) ? 0 : -1;
}
