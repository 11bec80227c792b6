// A CUDA driver that runs nothing, and writes down what a launch asks of it.

#include "Tile/Runtime/CudaAPI.h"

#include <string.h>

/// The numbers of the last cuTensorMapEncodeTiled, in the order of its
/// parameters.
uint64_t encoded[32];
/// The second word of the last launch's second parameter.
uint64_t passed;

#define SUCCEED(symbol)                                                        \
  Result symbol() { return Success; }
SUCCEED(cuInit)
SUCCEED(cuGetErrorName)
SUCCEED(cuDeviceGet)
SUCCEED(cuDevicePrimaryCtxRetain)
SUCCEED(cuCtxPushCurrent_v2)
SUCCEED(cuCtxPopCurrent_v2)
SUCCEED(cuCtxGetDevice)
SUCCEED(cuThreadExchangeStreamCaptureMode)
SUCCEED(cuModuleLoadDataEx)
SUCCEED(cuModuleUnload)
SUCCEED(cuFuncGetAttribute)
SUCCEED(cuFuncSetAttribute)
SUCCEED(cuOccupancyMaxActiveBlocksPerMultiprocessor)

Result cuDriverGetVersion(int *version) {
  *version = VERSION;
  return Success;
}

Result cuDeviceGetAttribute(int *value, DeviceAttribute attribute,
                            Device device) {
  *value = attribute == CapabilityMajor   ? 9
           : attribute == CapabilityMinor ? 0
                                          : 1 << 20;
  return Success;
}

Result cuModuleGetFunction(Function *function, Module module,
                           const char *name) {
  *function = (Function)encoded;
  return Success;
}

Result cuLaunchKernel(Function function, unsigned gridX, unsigned gridY,
                      unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, Stream stream,
                      void **parameters, void **extra) {
  passed = ((TensorMap *)parameters[1])->opaque[1];
  return Success;
}

#ifndef WITHOUT_MAPS
Result cuTensorMapEncodeTiled(TensorMap *map, int element, uint32_t rank,
                              void *address, const uint64_t *sizes,
                              const uint64_t *strides, const uint32_t *box,
                              const uint32_t *steps, int interleave,
                              int swizzle, int promotion, int fill) {
  uint64_t *next = encoded;
  *next++ = element, *next++ = rank, *next++ = (uint64_t)address;
  for (uint32_t i = 0; i < rank; ++i)
    *next++ = sizes[i];
  for (uint32_t i = 0; i + 1 < rank; ++i)
    *next++ = strides[i];
  for (uint32_t i = 0; i < rank; ++i)
    *next++ = box[i];
  for (uint32_t i = 0; i < rank; ++i)
    *next++ = steps[i];
  *next++ = interleave, *next++ = swizzle, *next++ = promotion, *next++ = fill;
  memset(map, 0xff, sizeof *map);
  return (uint64_t)map % 128 ? InvalidValue : Success;
}
#endif
