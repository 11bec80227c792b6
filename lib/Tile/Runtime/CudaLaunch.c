//===- CudaLaunch.c - Loads a CUDA driver, and launches kernels -----------===//
//
// Plain C11, because exported libraries carry a copy of this file.
//
// Drivers, a program's instances and their kernels are set up by their first
// use, and kept in lists that only grow at the head. An entry is complete
// before it is published with a release, so a later launch finds all that it
// needs with no lock.
//
//===----------------------------------------------------------------------===//

#include "Tile/Runtime/Cuda.h"
#include "Tile/Runtime/CudaAPI.h"
#include "Tile/Runtime/Error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value)                                                  \
  __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

enum { OldestCapability = 80, KernelBuckets = 32, LargestMapRank = 5 };
enum { MostTiles = 1 << 30 };

struct TileCudaDriver {
  TileCudaDriver *next;
#define FIELD(symbol, parameters) Result(*symbol) parameters;
  TILE_CUDA_RUNTIME_FUNCTIONS(FIELD)
  TILE_CUDA_OPTIONAL_FUNCTIONS(FIELD)
#undef FIELD
  /// The simulator lacks this one, and needs none: it runs a launch by itself.
  Result (*launchCooperatively)(Function, unsigned, unsigned, unsigned,
                                unsigned, unsigned, unsigned, unsigned, Stream,
                                void **);
  /// Only the simulator has this function.
  const char *(*explainFailure)(void);
  /// 12080 for CUDA 12.8.
  int version;
  char path[];
};

typedef struct {
  Device handle;
  int capability, largestGrid[3], sharedBytes, sharedBytesOptIn;
  int multiprocessors;
} DeviceInfo;

typedef struct Kernel {
  struct Kernel *next;
  Function function;
  int staticSharedBytes;
  /// The most that the driver lets a launch ask for at present. It only grows.
  int dynamicSharedBytes;
  /// How many of its blocks the device runs at once, or 0 until a persistent
  /// launch asks. Those of one kernel all have the same threads and memory.
  int residentBlocks;
  char name[];
} Kernel;

/// A program on one device.
typedef struct TileCudaInstance {
  struct TileCudaInstance *next;
  const TileCudaDriver *driver;
  int32_t ordinal;
  DeviceInfo device;
  /// The primary context, which other CUDA libraries use too. It is retained
  /// for good.
  Context context;
  /// Held to change anything below.
  pthread_mutex_t lock;
  Module module;
  /// Lists, by the hash of a kernel's name.
  Kernel *kernels[KernelBuckets];
} Instance;

/// Held to add a driver or an instance.
static pthread_mutex_t listsLock = PTHREAD_MUTEX_INITIALIZER;
static TileCudaDriver *drivers;

//===--- Errors -----------------------------------------------------------===//

/// Zeroed memory, or null with the error set.
static void *allocate(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory)
    TileFail("cannot allocate %zu bytes for a CUDA program", bytes);
  return memory;
}

/// A GPU reports these in every call after the launch that caused them.
static bool isFault(Result result) {
  return result == IllegalAddress || result == LaunchTimeout ||
         result == Assert || result == IllegalInstruction ||
         result == MisalignedAddress || result == LaunchFailed;
}

/// Sets the error to "cannot `action` `object`", the result's name and `log`.
static void report(const TileCudaDriver *driver, Result result,
                   const char *action, const char *object, const char *log) {
  const char *name = NULL;
  if (driver->cuGetErrorName(result, &name) != Success)
    name = "unknown CUDA error";
  if (driver->explainFailure)
    log = driver->explainFailure();
  else if (isFault(result))
    log = "an earlier kernel failed on the GPU, and this process cannot use it "
          "again";
  TileFail("cannot %s %s: %s (%d)%s%s", action, object, name, result,
           *log ? "\n" : "", log);
}

/// Reports `result` if it is a failure.
static bool succeeded(const TileCudaDriver *driver, Result result,
                      const char *action, const char *object) {
  if (result != Success)
    report(driver, result, action, object, "");
  return result == Success;
}

//===--- Drivers and devices ----------------------------------------------===//

/// `pointer` is the address of a pointer to a function.
static bool findSymbol(void *library, const char *name, void *pointer) {
  void *address = dlsym(library, name);
  memcpy(pointer, &address, sizeof address);
  return address != NULL;
}

static bool startDriver(TileCudaDriver *driver) {
  void *library = dlopen(driver->path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    TileFail("cannot load the CUDA driver: %s", dlerror());
    return false;
  }
#define FIND(symbol, parameters)                                               \
  if (!findSymbol(library, #symbol, &driver->symbol)) {                        \
    TileFail("the CUDA driver %s has no function %s", driver->path, #symbol);  \
    return false;                                                              \
  }
  TILE_CUDA_RUNTIME_FUNCTIONS(FIND)
#undef FIND
#define FIND(symbol, parameters) findSymbol(library, #symbol, &driver->symbol);
  TILE_CUDA_OPTIONAL_FUNCTIONS(FIND)
#undef FIND
  driver->cuDriverGetVersion(&driver->version);
  findSymbol(library, "cuLaunchCooperativeKernel",
             &driver->launchCooperatively);
  findSymbol(library, "TileSimLastError", &driver->explainFailure);
  return succeeded(driver, driver->cuInit(0), "initialise", "the CUDA driver");
}

static TileCudaDriver *addDriver(const char *path) {
  TileCudaDriver *driver = allocate(sizeof *driver + strlen(path) + 1);
  if (!driver)
    return NULL;
  strcpy(driver->path, path);
  if (!startDriver(driver)) {
    free(driver);
    return NULL;
  }
  driver->next = drivers;
  PUBLISH(drivers, driver);
  return driver;
}

static TileCudaDriver *findDriver(const char *path) {
  TileCudaDriver *driver = ACQUIRE(drivers);
  while (driver && strcmp(driver->path, path) != 0)
    driver = driver->next;
  return driver;
}

TileCudaDriver *TileCudaOpenDriver(const char *library) {
  const char *path = library ? library : "libcuda.so.1";
  TileCudaDriver *driver = findDriver(path);
  if (driver)
    return driver;
  pthread_mutex_lock(&listsLock);
  if (!(driver = findDriver(path)))
    driver = addDriver(path);
  pthread_mutex_unlock(&listsLock);
  return driver;
}

static bool isUsable(const TileCudaDriver *driver, Result result,
                     int32_t ordinal) {
  if (result == Success)
    return true;
  char number[16];
  snprintf(number, sizeof number, "%d", ordinal);
  return succeeded(driver, result, "use CUDA device", number);
}

/// Makes no context, which would take much of a GPU's memory.
static bool describe(const TileCudaDriver *driver, int32_t ordinal,
                     DeviceInfo *info) {
  int major = 0, minor = 0;
  const struct {
    DeviceAttribute attribute;
    int *value;
  } fields[] = {{CapabilityMajor, &major},
                {CapabilityMinor, &minor},
                {MaxGridX, &info->largestGrid[0]},
                {MaxGridY, &info->largestGrid[1]},
                {MaxGridZ, &info->largestGrid[2]},
                {MaxSharedBytes, &info->sharedBytes},
                {MaxSharedBytesOptIn, &info->sharedBytesOptIn},
                {Multiprocessors, &info->multiprocessors}};
  Result result = driver->cuDeviceGet(&info->handle, ordinal);
  for (size_t i = 0; result == Success && i < sizeof fields / sizeof *fields;
       ++i)
    result = driver->cuDeviceGetAttribute(fields[i].value, fields[i].attribute,
                                          info->handle);
  info->capability = 10 * major + minor;
  return isUsable(driver, result, ordinal);
}

int32_t TileCudaCapability(TileCudaDriver *driver, int32_t device) {
  DeviceInfo info;
  return describe(driver, device, &info) ? info.capability : -1;
}

int32_t TileCudaCurrentDevice(TileCudaDriver *driver) {
  Device device = 0;
  return driver && driver->cuCtxGetDevice(&device) == Success ? device : 0;
}

/// Sets this thread's capture mode, and returns the one that it had. In any
/// mode but `Relaxed`, setting things up while a stream is being captured
/// spoils the capture, even another thread's.
static CaptureMode swapCaptureMode(const TileCudaDriver *driver,
                                   CaptureMode mode) {
  driver->cuThreadExchangeStreamCaptureMode(&mode);
  return mode;
}

//===--- Instances --------------------------------------------------------===//

static Instance *addInstance(TileCudaProgram *program,
                             const TileCudaDriver *driver, int32_t ordinal) {
  DeviceInfo device;
  if (!describe(driver, ordinal, &device))
    return NULL;
  if (device.capability < OldestCapability) {
    TileFail("these kernels need a GPU of sm_%d or later, but device %d is "
             "sm_%d",
             OldestCapability, ordinal, device.capability);
    return NULL;
  }

  Context context = NULL;
  CaptureMode mode = swapCaptureMode(driver, Relaxed);
  bool isOpen = isUsable(
      driver, driver->cuDevicePrimaryCtxRetain(&context, device.handle),
      ordinal);
  swapCaptureMode(driver, mode);
  Instance *instance = isOpen ? allocate(sizeof *instance) : NULL;
  if (!instance)
    return NULL;
  *instance = (Instance){.next = program->instances,
                         .driver = driver,
                         .ordinal = ordinal,
                         .device = device,
                         .context = context};
  pthread_mutex_init(&instance->lock, NULL);
  PUBLISH(program->instances, instance);
  return instance;
}

static Instance *findInstance(const TileCudaProgram *program, int32_t ordinal) {
  Instance *instance = ACQUIRE(program->instances);
  while (instance && instance->ordinal != ordinal)
    instance = instance->next;
  return instance;
}

static Instance *getInstance(TileCudaProgram *program, int32_t ordinal) {
  Instance *instance = findInstance(program, ordinal);
  if (instance)
    return instance;
  const TileCudaDriver *driver =
      program->driver ? program->driver : TileCudaOpenDriver(NULL);
  if (!driver)
    return NULL;
  pthread_mutex_lock(&listsLock);
  if (!(instance = findInstance(program, ordinal)))
    instance = addInstance(program, driver, ordinal);
  pthread_mutex_unlock(&listsLock);
  return instance;
}

static bool enterContext(const Instance *instance) {
  const TileCudaDriver *driver = instance->driver;
  return succeeded(driver, driver->cuCtxPushCurrent_v2(instance->context),
                   "enter", "the CUDA context");
}

/// If the work in the context failed, its error is the one that stays.
static bool leaveContext(const Instance *instance, bool hasWorked) {
  Context popped = NULL;
  Result result = instance->driver->cuCtxPopCurrent_v2(&popped);
  return hasWorked &&
         succeeded(instance->driver, result, "leave", "the CUDA context");
}

//===--- Modules and kernels, with the instance's context current ---------===//

/// 90 for a program whose PTX is for sm_90a, which no other GPU runs. Otherwise
/// 0.
static int findOnlyCapability(const TileCudaProgram *program) {
  static const char directive[] = "\n.target sm_";
  const char *found =
      strstr(program->fallback ? program->fallback : program->image, directive);
  char *suffix = NULL;
  long capability = found ? strtol(found + strlen(directive), &suffix, 10) : 0;
  return found && *suffix == 'a' ? (int)capability : 0;
}

static void reportLoad(const TileCudaProgram *program, const Instance *instance,
                       Result result, const char *log) {
  int version = instance->driver->version;
  int major = version / 1000, minor = version % 1000 / 10;
  bool isTooOld = result == UnsupportedPtxVersion;
  char where[256];
  int only = findOnlyCapability(program);
  if (only && only != instance->device.capability)
    snprintf(where, sizeof where,
             "on sm_%d: it was compiled for sm_%da, which runs only on sm_%d",
             instance->device.capability, only, only);
  else if (isTooOld && program->toolkit)
    snprintf(where, sizeof where,
             "on sm_%d: it was built with CUDA %s, but the driver is for CUDA "
             "%d.%d; update the driver, or build with a toolkit that is no "
             "newer",
             instance->device.capability, program->toolkit, major, minor);
  else
    snprintf(where, sizeof where, "on sm_%d with a driver for CUDA %d.%d%s",
             instance->device.capability, major, minor,
             isTooOld ? ", which is older than its PTX; update the driver, or "
                        "use target cuda"
                      : "");
  report(instance->driver, result, "load the program", where, log);
}

static bool loadModule(const TileCudaProgram *program, Instance *instance) {
  const char *images[] = {program->image, program->fallback};
  char log[4096] = "";
  Result result = InvalidValue;
  for (int i = 0; i < 2 && images[i]; ++i) {
    JitOption options[] = {ErrorLog, ErrorLogBytes};
    void *values[] = {log, (void *)(sizeof log - 1)};
    Module module = NULL;
    result = instance->driver->cuModuleLoadDataEx(&module, images[i], 2,
                                                  options, values);
    if (result == Success) {
      instance->module = module;
      return true;
    }
  }
  reportLoad(program, instance, result, log);
  return false;
}

static Kernel **getBucket(Instance *instance, const char *name) {
  unsigned hash = 0;
  while (*name)
    hash = 31 * hash + (unsigned char)*name++;
  return &instance->kernels[hash % KernelBuckets];
}

static Kernel *findKernel(Instance *instance, const char *name) {
  Kernel *kernel = ACQUIRE(*getBucket(instance, name));
  while (kernel && strcmp(kernel->name, name) != 0)
    kernel = kernel->next;
  return kernel;
}

static Kernel *addKernel(Instance *instance, const char *name) {
  const TileCudaDriver *driver = instance->driver;
  Function function = NULL;
  int staticBytes = 0;
  if (!succeeded(driver,
                 driver->cuModuleGetFunction(&function, instance->module, name),
                 "load", name) ||
      !succeeded(
          driver,
          driver->cuFuncGetAttribute(&staticBytes, StaticSharedBytes, function),
          "inspect", name))
    return NULL;

  Kernel *kernel = allocate(sizeof *kernel + strlen(name) + 1);
  if (!kernel)
    return NULL;
  Kernel **bucket = getBucket(instance, name);
  kernel->next = *bucket;
  kernel->function = function;
  kernel->staticSharedBytes = staticBytes;
  kernel->dynamicSharedBytes = instance->device.sharedBytes - staticBytes;
  strcpy(kernel->name, name);
  PUBLISH(*bucket, kernel);
  return kernel;
}

static bool reserveShared(const Instance *instance, Kernel *kernel, int bytes) {
  if (bytes <= kernel->dynamicSharedBytes)
    return true;
  const TileCudaDriver *driver = instance->driver;
  Result result = driver->cuFuncSetAttribute(kernel->function,
                                             MaxDynamicSharedBytes, bytes);
  int most = instance->device.sharedBytesOptIn;
  if (result != Success && bytes > most - kernel->staticSharedBytes) {
    TileFail("%s needs %lld bytes of shared memory, but the device has %d for "
             "a block",
             kernel->name, (long long)bytes + kernel->staticSharedBytes, most);
    return false;
  }
  if (!succeeded(driver, result, "reserve shared memory for", kernel->name))
    return false;
  PUBLISH(kernel->dynamicSharedBytes, bytes);
  return true;
}

/// A kernel that may be launched with `sharedBytes`, or null.
static Kernel *getKernel(const TileCudaProgram *program, Instance *instance,
                         const char *name, int sharedBytes) {
  Kernel *kernel = findKernel(instance, name);
  if (kernel && sharedBytes <= ACQUIRE(kernel->dynamicSharedBytes))
    return kernel;

  pthread_mutex_lock(&instance->lock);
  // Not only for the module: a driver may put off loading a kernel's code.
  CaptureMode mode = swapCaptureMode(instance->driver, Relaxed);
  kernel = findKernel(instance, name);
  if (!kernel && (instance->module || loadModule(program, instance)))
    kernel = addKernel(instance, name);
  bool isReady = kernel && reserveShared(instance, kernel, sharedBytes);
  swapCaptureMode(instance->driver, mode);
  pthread_mutex_unlock(&instance->lock);
  return isReady ? kernel : NULL;
}

/// How many blocks of `function` the device runs at once. If not even one fits,
/// the count is still positive, so that the launch says why.
static Result countResident(const Instance *instance, Function function,
                            int threads, int sharedBytes, int *blocks) {
  const TileCudaDriver *driver = instance->driver;
  int width = 0, count = 0;
  Result result = Success;
  if (driver->cuOccupancyMaxActiveClusters)
    result = driver->cuFuncGetAttribute(&width, RequiredClusterWidth, function);
  if (result != Success)
    return result;
  if (width > 1) {
    // A cluster's multiprocessors lie in one group, so some may stay unused.
    LaunchAttribute size = {ClusterSize, {width, 1, 1}};
    LaunchConfig config = {.grid = {width, 1, 1},
                           .block = {threads, 1, 1},
                           .sharedBytes = sharedBytes,
                           .attributes = &size,
                           .attributeCount = 1};
    result = driver->cuOccupancyMaxActiveClusters(&count, function, &config);
  } else {
    width = instance->device.multiprocessors;
    result = driver->cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &count, function, threads, sharedBytes);
  }
  *blocks = width * (count > 0 ? count : 1);
  return result;
}

/// Replaces `grid` with as many of its blocks as run at once, along x.
static bool keepResident(const Instance *instance, Kernel *kernel, int threads,
                         int sharedBytes, int64_t grid[3]) {
  if ((double)grid[0] * (double)grid[1] * (double)grid[2] > MostTiles) {
    TileFail("the grid of %s has more than %d blocks; compile it with "
             "-disable=persistent",
             kernel->name, MostTiles);
    return false;
  }
  int resident = ACQUIRE(kernel->residentBlocks);
  if (resident == 0) {
    if (!succeeded(instance->driver,
                   countResident(instance, kernel->function, threads,
                                 sharedBytes, &resident),
                   "find the occupancy of", kernel->name))
      return false;
    PUBLISH(kernel->residentBlocks, resident);
  }
  int64_t tiles = grid[0] * grid[1] * grid[2];
  grid[0] = tiles < resident ? tiles : resident;
  grid[1] = grid[2] = 1;
  return true;
}

static bool fitsAtOnce(const Instance *instance, Kernel *kernel, int threads,
                       int sharedBytes, const int64_t grid[3]) {
  int64_t resident[] = {MostTiles, 1, 1};
  if (!keepResident(instance, kernel, threads, sharedBytes, resident))
    return false;
  double blocks = (double)grid[0] * (double)grid[1] * (double)grid[2];
  if (blocks <= (double)resident[0])
    return true;
  TileFail(
      "the %.0f blocks of %s wait for each other, but the device runs only "
      "%lld of them at once",
      blocks, kernel->name, (long long)resident[0]);
  return false;
}

//===--- Tensor maps, with the instance's context current -----------------===//

static MapElement getMapElement(int32_t bytes) {
  return bytes == 1   ? UInt8
         : bytes == 2 ? UInt16
         : bytes == 4 ? UInt32
                      : UInt64;
}

static MapSwizzle getMapSwizzle(int32_t bytes) {
  return bytes == 32    ? Swizzle32
         : bytes == 64  ? Swizzle64
         : bytes == 128 ? Swizzle128
                        : NoSwizzle;
}

/// NVIDIA's drivers up to CUDA 13.1 set a bit that is safe only for a tensor
/// that spans 128 KiB or more. CUTLASS clears it in the same way.
static void correctSmallMap(const TileCudaDriver *driver, TensorMap *map,
                            uint64_t spanBytes) {
  bool isNVIDIAs = !driver->explainFailure;
  if (isNVIDIAs && driver->version <= 13010 && spanBytes < (128 << 10))
    map->opaque[1] &= ~(UINT64_C(1) << 21);
}

static bool encodeMap(const TileCudaDriver *driver, const char *kernel,
                      const TileTensorMap *tensor, TensorMap *map) {
  if (!driver->cuTensorMapEncodeTiled) {
    TileFail("%s takes tensor maps, but the CUDA driver %s has no function "
             "cuTensorMapEncodeTiled; update the driver, or compile for sm_90",
             kernel, driver->path);
    return false;
  }
  int rank = tensor->rank;
  if (rank < 1 || rank > LargestMapRank) {
    TileFail("a tensor map of %s has rank %d", kernel, rank);
    return false;
  }

  // The driver lists the contiguous dimension first, and takes no stride for
  // it.
  uint64_t sizes[LargestMapRank], strides[LargestMapRank];
  uint32_t box[LargestMapRank], steps[LargestMapRank];
  uint64_t span = tensor->elementBytes;
  for (int i = 0; i < rank; ++i) {
    int dim = rank - 1 - i;
    sizes[i] = tensor->sizes[dim];
    box[i] = tensor->box[dim];
    steps[i] = 1;
    if (i == 0)
      strides[i] = tensor->elementBytes;
    else if (sizes[i] != 1)
      strides[i] = (uint64_t)tensor->strides[dim] * tensor->elementBytes;
    else
      // No element depends on it, but the driver still checks it.
      strides[i] = span < (UINT64_C(1) << 39) ? (span + 15) / 16 * 16 : 16;
    span += (sizes[i] - 1) * strides[i];
  }
  Result result = driver->cuTensorMapEncodeTiled(
      map, getMapElement(tensor->elementBytes), rank, (void *)tensor->data,
      sizes, strides + 1, box, steps, NoInterleave,
      getMapSwizzle(tensor->swizzleBytes), Promote128, FillZero);
  if (result == Success)
    correctSmallMap(driver, map, span);
  return succeeded(driver, result, "encode a tensor map for", kernel);
}

//===--- Programs and launches --------------------------------------------===//

TileCudaProgram *TileCudaCreateProgram(TileCudaDriver *driver,
                                       const void *image, int64_t bytes) {
  // PTX must end with a zero.
  char *copy = allocate((size_t)bytes + 1);
  TileCudaProgram *program = copy ? allocate(sizeof *program) : NULL;
  if (!program) {
    free(copy);
    return NULL;
  }
  program->driver = driver;
  program->image = memcpy(copy, image, (size_t)bytes);
  return program;
}

static void destroyInstance(Instance *instance) {
  // This fails if the driver has shut down, and then nothing is left to unload.
  const TileCudaDriver *driver = instance->driver;
  if (instance->module && enterContext(instance))
    leaveContext(instance,
                 succeeded(driver, driver->cuModuleUnload(instance->module),
                           "unload", "the program"));
  for (int i = 0; i < KernelBuckets; ++i)
    for (Kernel *kernel = instance->kernels[i], *next; kernel; kernel = next) {
      next = kernel->next;
      free(kernel);
    }
  pthread_mutex_destroy(&instance->lock);
  free(instance);
}

void TileCudaDestroyProgram(TileCudaProgram *program) {
  if (!program)
    return;
  for (Instance *instance = program->instances, *next; instance;
       instance = next) {
    next = instance->next;
    destroyInstance(instance);
  }
  free((void *)program->image);
  free(program);
}

typedef enum { Plain, Persistent, Cooperative } LaunchKind;

static int32_t launch(LaunchKind kind, void *context, const char *kernel,
                      int64_t gridX, int64_t gridY, int64_t gridZ,
                      int32_t blockX, int32_t blockY, int32_t blockZ,
                      int32_t sharedBytes, void **params, int32_t firstMap,
                      int32_t mapCount) {
  if (gridX <= 0 || gridY <= 0 || gridZ <= 0)
    return 0;
  const TileCudaContext *where = context;
  if (!where || !where->program)
    return TileFail("cannot run %s without a TileCudaContext and its program",
                    kernel);
  Instance *instance = getInstance(where->program, where->device);
  if (!instance)
    return -1;

  int64_t grid[] = {gridX, gridY, gridZ};
  const int *largest = instance->device.largestGrid;
  for (int axis = 0; axis < 3; ++axis)
    if (grid[axis] > largest[axis])
      return TileFail(
          "the grid of %s has %lld blocks along %c, but the device allows %d",
          kernel, (long long)grid[axis], "xyz"[axis], largest[axis]);

  if (!enterContext(instance))
    return -1;
  const TileCudaDriver *driver = instance->driver;
  Kernel *loaded = getKernel(where->program, instance, kernel, sharedBytes);
  int threads = blockX * blockY * blockZ;
  bool isReady = loaded &&
                 (kind != Persistent ||
                  keepResident(instance, loaded, threads, sharedBytes, grid)) &&
                 (kind != Cooperative ||
                  fitsAtOnce(instance, loaded, threads, sharedBytes, grid));
  // C has no empty array.
  TensorMap maps[mapCount + 1];
  for (int i = 0; isReady && i < mapCount; ++i) {
    isReady = encodeMap(driver, kernel, params[firstMap + i], &maps[i]);
    params[firstMap + i] = &maps[i];
  }
  bool isQueued =
      isReady &&
      succeeded(driver,
                kind == Cooperative && driver->launchCooperatively
                    ? driver->launchCooperatively(
                          loaded->function, grid[0], grid[1], grid[2], blockX,
                          blockY, blockZ, sharedBytes, where->stream, params)
                    : driver->cuLaunchKernel(loaded->function, grid[0], grid[1],
                                             grid[2], blockX, blockY, blockZ,
                                             sharedBytes, where->stream, params,
                                             /*extra=*/NULL),
                "run", kernel);
  return leaveContext(instance, isQueued) ? 0 : -1;
}

int32_t TileCudaLaunch(void *context, const char *kernel, int64_t gridX,
                       int64_t gridY, int64_t gridZ, int32_t blockX,
                       int32_t blockY, int32_t blockZ, int32_t sharedBytes,
                       void **params) {
  return TileCudaLaunchWithMaps(context, kernel, gridX, gridY, gridZ, blockX,
                                blockY, blockZ, sharedBytes, params,
                                /*firstMap=*/0, /*mapCount=*/0);
}

int32_t TileCudaLaunchWithMaps(void *context, const char *kernel, int64_t gridX,
                               int64_t gridY, int64_t gridZ, int32_t blockX,
                               int32_t blockY, int32_t blockZ,
                               int32_t sharedBytes, void **params,
                               int32_t firstMap, int32_t mapCount) {
  return launch(Plain, context, kernel, gridX, gridY, gridZ, blockX, blockY,
                blockZ, sharedBytes, params, firstMap, mapCount);
}

int32_t TileCudaLaunchPersistent(void *context, const char *kernel,
                                 int64_t gridX, int64_t gridY, int64_t gridZ,
                                 int32_t blockX, int32_t blockY, int32_t blockZ,
                                 int32_t sharedBytes, void **params,
                                 int32_t firstMap, int32_t mapCount) {
  return launch(Persistent, context, kernel, gridX, gridY, gridZ, blockX,
                blockY, blockZ, sharedBytes, params, firstMap, mapCount);
}

int32_t TileCudaLaunchCooperative(void *context, const char *kernel,
                                  int64_t gridX, int64_t gridY, int64_t gridZ,
                                  int32_t blockX, int32_t blockY,
                                  int32_t blockZ, int32_t sharedBytes,
                                  void **params, int32_t firstMap,
                                  int32_t mapCount) {
  return launch(Cooperative, context, kernel, gridX, gridY, gridZ, blockX,
                blockY, blockZ, sharedBytes, params, firstMap, mapCount);
}
