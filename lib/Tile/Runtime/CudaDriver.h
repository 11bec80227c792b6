//===- CudaDriver.h - A CUDA driver, loaded at run time -------------------===//

#ifndef TILE_RUNTIME_CUDADRIVER_H
#define TILE_RUNTIME_CUDADRIVER_H

#include "Tile/Runtime/Cuda.h"
#include "Tile/Runtime/CudaAPI.h"

#include <array>
#include <map>
#include <mutex>
#include <optional>

namespace tile::cuda {

struct Functions {
#define FIELD(symbol, parameters) Result(*symbol) parameters = nullptr;
  TILE_CUDA_RUNTIME_FUNCTIONS(FIELD)
#undef FIELD
};

struct DeviceInfo {
  /// The primary context, which other CUDA libraries use too.
  Context context = nullptr;
  Device handle = 0;
  int capability = 0;
  std::array<int, 3> largestGrid{};
  int sharedBytes = 0, sharedBytesOptIn = 0;
};

/// While it lives, this thread may set things up although a stream is being
/// captured. That would otherwise spoil the capture, even another thread's.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const Functions &driver) : driver(driver) {
    driver.cuThreadExchangeStreamCaptureMode(&mode);
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { driver.cuThreadExchangeStreamCaptureMode(&mode); }

private:
  const Functions &driver;
  CaptureMode mode = CaptureMode::Relaxed;
};

} // namespace tile::cuda

struct TileCudaDriver : tile::cuda::Functions {
  /// If `result` is a failure, sets the thread's error, which begins "cannot
  /// `action` `object`" and ends with `log`, and returns true.
  bool failed(tile::cuda::Result result, const char *action,
              const char *object = "", const char *log = "") const;

  /// Everything but the context, which takes much of a GPU's memory.
  std::optional<tile::cuda::DeviceInfo> describe(int ordinal) const;

  /// Retains the device's primary context, for good, when first asked.
  const tile::cuda::DeviceInfo *device(int ordinal);

  /// Only the simulator has this function.
  const char *(*explainFailure)() = nullptr;

private:
  std::mutex mutex;
  std::map<int, tile::cuda::DeviceInfo> devices;
};

#endif // TILE_RUNTIME_CUDADRIVER_H
