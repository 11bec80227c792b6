//===- CudaAPI.h - The part of the CUDA driver API that Tile uses ---------===//
//
// The runtime calls these functions and the simulator implements them. They
// are declared here, not taken from cuda.h, so that Tile builds with no CUDA
// toolkit. A unit test compares the two where a toolkit is installed.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_CUDAAPI_H
#define TILE_RUNTIME_CUDAAPI_H

#include <stddef.h>
#include <stdint.h>

// The simulator is C++ and says `Result::Success`. The runtime is C and says
// `Success`, so no two enumerators may have one name.
// clang-format off
#ifdef __cplusplus
#define TILE_CUDA_ENUM(Name) enum class Name
namespace tile::cuda {
#else
#define TILE_CUDA_ENUM(Name) typedef int Name; enum
#endif

TILE_CUDA_ENUM(Result) {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  InvalidDevice = 101,
  InvalidContext = 201,
  InvalidPtx = 218,
  UnsupportedPtxVersion = 222,
  InvalidHandle = 400,
  IllegalState = 401,
  NotFound = 500,
  IllegalAddress = 700,
  LaunchTimeout = 702,
  Assert = 710,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  LaunchFailed = 719,
  NotSupported = 801,
  CaptureUnsupported = 900,
  CaptureInvalidated = 901,
  CaptureImplicit = 906,
  InvalidClusterSize = 912,
};

TILE_CUDA_ENUM(DeviceAttribute) {
  MaxThreadsPerBlock = 1,
  MaxBlockX = 2,
  MaxBlockY = 3,
  MaxBlockZ = 4,
  MaxGridX = 5,
  MaxGridY = 6,
  MaxGridZ = 7,
  MaxSharedBytes = 8,
  WarpSize = 10,
  Multiprocessors = 16,
  CacheBytes = 38,
  MaxThreadsPerMultiprocessor = 39,
  CapabilityMajor = 75,
  CapabilityMinor = 76,
  MaxSharedBytesPerMultiprocessor = 81,
  MaxSharedBytesOptIn = 97,
  ClusterLaunch = 120,
};

TILE_CUDA_ENUM(FunctionAttribute) {
  StaticSharedBytes = 1,
  MaxDynamicSharedBytes = 8,
  RequiredClusterWidth = 11,
  AllowsNonPortableClusters = 14,
};

TILE_CUDA_ENUM(LaunchOption) {
  NoOption = 0,
  ClusterSize = 4,
  ClusterScheduling = 5,
  DependentLaunch = 6,
};

TILE_CUDA_ENUM(JitOption) { ErrorLog = 5, ErrorLogBytes = 6 };

TILE_CUDA_ENUM(CaptureMode) { Global = 0, ThreadLocal = 1, Relaxed = 2 };

TILE_CUDA_ENUM(MapElement) { UInt8 = 0, UInt16 = 1, UInt32 = 2, UInt64 = 4 };
TILE_CUDA_ENUM(MapInterleave) { NoInterleave = 0 };
TILE_CUDA_ENUM(MapSwizzle) {
  NoSwizzle = 0,
  Swizzle32 = 1,
  Swizzle64 = 2,
  Swizzle128 = 3,
};
TILE_CUDA_ENUM(MapPromotion) { Promote128 = 2 };
TILE_CUDA_ENUM(MapFill) { FillZero = 0 };

typedef struct __attribute__((aligned(128))) {
  uint64_t opaque[16];
} TensorMap;

typedef int Device;
typedef unsigned long long DevicePointer;
typedef struct OpaqueContext *Context;
typedef struct OpaqueModule *Module;
typedef struct OpaqueFunction *Function;
typedef struct OpaqueStream *Stream;
typedef struct OpaqueGraph *Graph;
typedef struct OpaqueGraphExec *GraphExec;

typedef struct {
  LaunchOption option;
  /// For ClusterSize: x, y and z.
  __attribute__((aligned(8))) unsigned value[16];
} LaunchAttribute;

typedef struct {
  unsigned grid[3], block[3], sharedBytes;
  Stream stream;
  LaunchAttribute *attributes;
  unsigned attributeCount;
} LaunchConfig;

#undef TILE_CUDA_ENUM
#ifdef __cplusplus
} // namespace tile::cuda
#endif

/// Calls X(symbol, parameters) for each function that the runtime needs. All
/// return a Result. Expand it where the names of tile::cuda are visible.
#define TILE_CUDA_RUNTIME_FUNCTIONS(X)                                         \
  X(cuInit, (unsigned flags))                                                  \
  X(cuDriverGetVersion, (int *version))                                        \
  X(cuGetErrorName, (Result error, const char **name))                         \
  X(cuDeviceGet, (Device *device, int ordinal))                                \
  X(cuDeviceGetAttribute,                                                      \
    (int *value, DeviceAttribute attribute, Device device))                    \
  X(cuDevicePrimaryCtxRetain, (Context *context, Device device))               \
  X(cuCtxPushCurrent_v2, (Context context))                                    \
  X(cuCtxPopCurrent_v2, (Context *context))                                    \
  X(cuCtxGetDevice, (Device *device))                                          \
  X(cuThreadExchangeStreamCaptureMode, (CaptureMode *mode))                    \
  X(cuModuleLoadDataEx,                                                        \
    (Module *module, const void *image, unsigned optionCount,                  \
     JitOption *options, void **optionValues))                                 \
  X(cuModuleUnload, (Module module))                                           \
  X(cuModuleGetFunction,                                                       \
    (Function *function, Module module, const char *name))                     \
  X(cuFuncGetAttribute,                                                        \
    (int *value, FunctionAttribute attribute, Function function))              \
  X(cuFuncSetAttribute,                                                        \
    (Function function, FunctionAttribute attribute, int value))               \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor,                               \
    (int *blocks, Function function, int threads, size_t sharedBytes))         \
  X(cuLaunchKernel,                                                            \
    (Function function, unsigned gridX, unsigned gridY, unsigned gridZ,        \
     unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,  \
     Stream stream, void **parameters, void **extra))

/// Likewise for those that only some kernels need, and a driver may lack.
#define TILE_CUDA_OPTIONAL_FUNCTIONS(X)                                        \
  X(cuOccupancyMaxActiveClusters,                                              \
    (int *clusters, Function function, const LaunchConfig *config))            \
  X(cuTensorMapEncodeTiled,                                                    \
    (TensorMap *map, MapElement element, uint32_t rank, void *address,         \
     const uint64_t *sizes, const uint64_t *strides, const uint32_t *box,      \
     const uint32_t *steps, MapInterleave interleave, MapSwizzle swizzle,      \
     MapPromotion promotion, MapFill fill))

/// Likewise for those and the rest that the simulator has.
#define TILE_CUDA_DRIVER_FUNCTIONS(X)                                          \
  TILE_CUDA_RUNTIME_FUNCTIONS(X)                                               \
  X(cuDeviceGetCount, (int *count))                                            \
  X(cuDeviceGetName, (char *name, int bytes, Device device))                   \
  X(cuDeviceTotalMem_v2, (size_t *bytes, Device device))                       \
  X(cuDevicePrimaryCtxGetState,                                                \
    (Device device, unsigned *flags, int *isActive))                           \
  X(cuDevicePrimaryCtxRelease_v2, (Device device))                             \
  X(cuMemAlloc_v2, (DevicePointer *address, size_t bytes))                     \
  X(cuMemFree_v2, (DevicePointer address))                                     \
  X(cuMemcpyHtoD_v2, (DevicePointer to, const void *from, size_t bytes))       \
  X(cuMemcpyDtoH_v2, (void *to, DevicePointer from, size_t bytes))             \
  X(cuModuleGetGlobal_v2,                                                      \
    (DevicePointer *address, size_t *bytes, Module module, const char *name))  \
  X(cuLaunchKernelEx,                                                          \
    (const LaunchConfig *config, Function function, void **parameters,         \
     void **extra))                                                            \
  X(cuStreamCreate, (Stream *stream, unsigned flags))                          \
  X(cuStreamDestroy_v2, (Stream stream))                                       \
  X(cuStreamSynchronize, (Stream stream))                                      \
  X(cuStreamBeginCapture_v2, (Stream stream, CaptureMode mode))                \
  X(cuStreamEndCapture, (Stream stream, Graph *graph))                         \
  X(cuGraphInstantiateWithFlags,                                               \
    (GraphExec *instance, Graph graph, unsigned long long flags))              \
  X(cuGraphLaunch, (GraphExec instance, Stream stream))                        \
  X(cuGraphDestroy, (Graph graph))                                             \
  X(cuGraphExecDestroy, (GraphExec instance))
// clang-format on

#endif // TILE_RUNTIME_CUDAAPI_H
