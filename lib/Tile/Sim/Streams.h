//===- Streams.h - Streams, their capture, and graphs ---------------------===//

#ifndef TILE_SIM_STREAMS_H
#define TILE_SIM_STREAMS_H

#include "Device.h"

namespace tile::sim {

/// Runs `work` now, or records it if `stream` is being captured. It may be run
/// for as long as `module` is loaded.
void enqueue(cuda::Stream stream, cuda::Module module,
             std::function<void()> work);

/// Makes the graphs that use `module` fail from now on.
void forgetInGraphs(cuda::Module module);

enum class Hazard {
  /// Allowed in a thread whose capture mode is relaxed.
  PotentiallyUnsafe,
  /// Waits for the device, which no mode allows.
  Synchronizes,
};

/// Fails, and spoils the captures under way, if they prohibit a call.
void checkCaptures(const char *function, Hazard hazard);

} // namespace tile::sim

#endif // TILE_SIM_STREAMS_H
