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

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TileCudaDriver TileCudaDriver;

/// Device code, which the first launch on a device loads into that device's
/// primary context. One that a library defines statically needs no setting up,
/// and no driver until it launches.
typedef struct TileCudaProgram {
  /// Null means the GPU's.
  TileCudaDriver *driver;
  /// A cubin, or PTX that ends with a zero. `fallback` may be null, and is
  /// loaded where `image` cannot be: a cubin suits only one architecture.
  const char *image, *fallback;
  /// For messages: the version of the CUDA toolkit that built them, or null.
  const char *toolkit;
  /// The runtime's own. It starts as null.
  struct TileCudaInstance *instances;
} TileCudaProgram;

/// Where kernels run. It is the `self` argument of a packed host entry.
typedef struct TileCudaContext {
  TileCudaProgram *program;
  int32_t device;
  /// A CUstream of the device's primary context; null for the legacy stream.
  void *stream;
} TileCudaContext;

/// A tensor and the boxes of it that a kernel's bulk copies move. The arrays
/// have `rank` numbers of elements each, with the contiguous dimension last.
/// The stride of that dimension, and of any of size 1, is not read.
typedef struct TileTensorMap {
  const void *data;
  /// A swizzle of 0 bytes is none.
  int32_t elementBytes, swizzleBytes, rank;
  const int64_t *sizes, *strides, *box;
} TileTensorMap;

/// Loads and initialises a driver, which then stays loaded. A null `library`
/// means the GPU's.
TILE_EXPORT TileCudaDriver *TileCudaOpenDriver(const char *library);

/// Returns 80 for an sm_80 device. It makes no context there.
TILE_EXPORT int32_t TileCudaCapability(TileCudaDriver *driver, int32_t device);

/// The device of this thread's CUDA context, or 0 if it has none or `driver` is
/// null.
TILE_EXPORT int32_t TileCudaCurrentDevice(TileCudaDriver *driver);

/// Makes a program with a copy of `image`, which is PTX or a cubin.
TILE_EXPORT TileCudaProgram *
TileCudaCreateProgram(TileCudaDriver *driver, const void *image, int64_t bytes);

/// Unloads and frees a program from TileCudaCreateProgram. No CUDA graph may
/// hold its kernels, and no stream may be in capture; a caller that cannot know
/// that must keep the program.
TILE_EXPORT void TileCudaDestroyProgram(TileCudaProgram *program);

/// Queues a kernel on the stream of a TileCudaContext. An empty grid does
/// nothing. The thread's current CUDA context is left as it was. The stream may
/// be in capture.
TILE_EXPORT int32_t TileCudaLaunch(void *context, const char *kernel,
                                   int64_t gridX, int64_t gridY, int64_t gridZ,
                                   int32_t blockX, int32_t blockY,
                                   int32_t blockZ, int32_t sharedBytes,
                                   void **params);

/// The same for a kernel that takes tensor maps. The `mapCount` entries of
/// `params` from `firstMap` on each point to a TileTensorMap, and are
/// overwritten. The driver copies the encoded maps, as it does every parameter.
TILE_EXPORT int32_t TileCudaLaunchWithMaps(void *context, const char *kernel,
                                           int64_t gridX, int64_t gridY,
                                           int64_t gridZ, int32_t blockX,
                                           int32_t blockY, int32_t blockZ,
                                           int32_t sharedBytes, void **params,
                                           int32_t firstMap, int32_t mapCount);

/// The same for a kernel whose blocks share out the points of the grid, of
/// which there may be up to 2^30. It gets as many blocks along x as the device
/// can run at once, or one for each point if that is fewer. A kernel that
/// requires clusters along x gets whole ones.
TILE_EXPORT int32_t TileCudaLaunchPersistent(
    void *context, const char *kernel, int64_t gridX, int64_t gridY,
    int64_t gridZ, int32_t blockX, int32_t blockY, int32_t blockZ,
    int32_t sharedBytes, void **params, int32_t firstMap, int32_t mapCount);

/// The same for a kernel whose blocks wait for each other. It fails if the
/// device cannot run them all at once.
TILE_EXPORT int32_t TileCudaLaunchCooperative(
    void *context, const char *kernel, int64_t gridX, int64_t gridY,
    int64_t gridZ, int32_t blockX, int32_t blockY, int32_t blockZ,
    int32_t sharedBytes, void **params, int32_t firstMap, int32_t mapCount);

#ifdef __cplusplus
}
#endif

#endif // TILE_RUNTIME_CUDA_H
