//===- Cuda.h - Launches kernels through the CUDA driver API --------------===//
//
// The driver is loaded at run time: libcuda for a GPU, libTileSim for the
// simulator. A function that fails returns -1 or null, and TileLastError()
// says why. All may be called from several threads at once.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_CUDA_H
#define TILE_RUNTIME_CUDA_H

#include "Tile/Export.h"

#include <cstdint>

extern "C" {

struct TileCudaDriver;
struct TileCudaProgram;

/// Where kernels run. It is the `self` argument of a packed host entry.
struct TileCudaContext {
  TileCudaProgram *program;
  int32_t device;
  /// A CUstream of the device's primary context; null for the legacy stream.
  void *stream;
};

/// Loads and initialises a driver, which then stays loaded. A null `library`
/// means the GPU's.
TILE_EXPORT TileCudaDriver *TileCudaOpenDriver(const char *library);

/// Returns 80 for an sm_80 device. It makes no context there.
TILE_EXPORT int32_t TileCudaCapability(TileCudaDriver *driver, int32_t device);

/// Copies `image`, which is PTX or a cubin. It is loaded into a device's
/// primary context by the first launch there.
TILE_EXPORT TileCudaProgram *
TileCudaCreateProgram(TileCudaDriver *driver, const void *image, int64_t bytes);

/// Unloads the program. No CUDA graph may hold its kernels, and no stream may
/// be in capture; a caller that cannot know that must keep the program.
TILE_EXPORT void TileCudaDestroyProgram(TileCudaProgram *program);

/// Queues a kernel on the stream of a TileCudaContext. An empty grid does
/// nothing. The thread's current CUDA context is left as it was. The stream may
/// be in capture.
TILE_EXPORT int32_t TileCudaLaunch(void *context, const char *kernel,
                                   int64_t gridX, int64_t gridY, int64_t gridZ,
                                   int32_t blockX, int32_t blockY,
                                   int32_t blockZ, int32_t sharedBytes,
                                   void **params);
}

#endif // TILE_RUNTIME_CUDA_H
