//===- Sim.h - What the PTX simulator offers beyond the driver API --------===//
//
// libTileSim is a CUDA driver (Driver.h) that lists one sm_80 device.
// Launches finish before they return. Options, reports and errors belong to
// the calling thread.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIM_SIM_H
#define TILE_SIM_SIM_H

#include "Tile/Export.h"
#include "Tile/Sim/Driver.h"

#include <cstdint>

extern "C" {

enum TileSimSeverity : int32_t { TileSimIgnore, TileSimWarn, TileSimFail };

struct TileSimOptions {
  TileSimSeverity races = TileSimFail;
  /// For reads of shared memory that the block has not written.
  TileSimSeverity uninitialized = TileSimFail;
  /// How many instructions the warps of one block may execute in all.
  uint64_t instructionBudget = 20'000'000;
  /// How many multiprocessors every device has, or 0 for as many as its card.
  uint32_t multiprocessors = 0;
};

/// Counts of events. None of them is a time.
struct TileSimReport {
  uint64_t instructions;
  uint64_t sharedWavefronts;
  uint64_t sharedWavefrontsIdeal;
  uint64_t globalSectors;
  uint64_t globalSectorsIdeal;
  /// Instructions, summed over the lanes that ran them. A lane whose guard is
  /// false does not count, except at a jump, which steers it either way.
  uint64_t activeLanes;
  uint64_t warps;
  /// The most and the fewest instructions that one warp ran.
  uint64_t longestWarp;
  uint64_t shortestWarp;
  /// How often a barrier of a block completed, however many warps it held.
  uint64_t barriers;
};

struct TileSimDevice {
  /// 89 for sm_89.
  int32_t capability;
  /// The most that a block can opt in to.
  int32_t sharedBytes;
};

/// Replaces the one device by these, under a driver of this version (12020 for
/// CUDA 12.2), which then refuses PTX that is newer than itself or the device.
/// The devices share one memory. Returns false once cuInit has been called.
TILE_EXPORT bool TileSimSetMachine(int32_t driverVersion,
                                   const TileSimDevice *devices, int32_t count);

/// Returns the ordinal of a device like the card of this capability (90 for
/// sm_90), or like an A100 for one before sm_80. `cuDeviceGetCount` leaves such
/// devices out. They share the memory of the others.
TILE_EXPORT int32_t TileSimFindDevice(uint16_t capability);

/// Makes host memory visible to kernels and returns its device address, which
/// host code cannot dereference and which lies `misalignment` bytes past a
/// multiple of 256. Messages call the range `name`. Returns 0 on failure.
TILE_EXPORT uint64_t TileSimRegister(void *host, uint64_t bytes,
                                     uint8_t misalignment, bool writable,
                                     const char *name);
TILE_EXPORT void TileSimUnregister(uint64_t address);

/// Sets whether kernels may also use the host's own addresses, such as they
/// find in a table. Those are checked only against the process's mappings.
TILE_EXPORT void TileSimLendHostMemory(bool isLent);

TILE_EXPORT void TileSimGetOptions(TileSimOptions *options);
TILE_EXPORT void TileSimSetOptions(const TileSimOptions *options);

/// Returns the size of a kernel's parameter, or 0 if it has fewer.
TILE_EXPORT uint64_t TileSimParameterBytes(tile::cuda::Function function,
                                           uint64_t index);

/// Gives the counts of all launches since the last call, and starts again.
TILE_EXPORT void TileSimTakeReport(TileSimReport *report);

/// Removes and returns the oldest warning, or null. The text is valid until
/// the next call.
TILE_EXPORT const char *TileSimTakeWarning();

/// Explains the latest failure.
TILE_EXPORT const char *TileSimLastError();

} // extern "C"

#endif // TILE_SIM_SIM_H
