//===- Runtime.h - What generated host code calls ---------------*- C++ -*-===//

#ifndef TILE_RUNTIME_RUNTIME_H
#define TILE_RUNTIME_RUNTIME_H

#include "Tile/Export.h"
#include "Tile/Runtime/Error.h"

#include <cstdint>

extern "C" {

/// Runs blocks `[first, last)` of a grid.
using TileTask = void (*)(void *arguments, int64_t first, int64_t last,
                          void *scratch);

/// What `tile_machine.launch` calls; that op describes the parameters.
TILE_EXPORT int32_t TileLaunch(TileTask task, void *arguments, int64_t blocks,
                               int64_t scratchBytes, int64_t blockCost);

/// Makes the `count`th SIGINT during a launch by this thread end that launch
/// with an error; with 0, none does. It counts only on a process's main thread.
TILE_EXPORT void TileAllowInterrupts(int32_t count);

/// `dprintf`, for kernels that may be interrupted. It is never left halfway.
TILE_EXPORT int TilePrint(int file, const char *format, ...);

/// The threads of an OpenMP runtime that another library has loaded.
struct TileTeam {
  /// `GOMP_parallel`
  void (*run)(void (*work)(void *), void *context, unsigned threads,
              unsigned flags);
  /// `omp_get_max_threads`
  int (*getSize)();
};

/// Makes this thread's launches use `team`, or our own threads if it is null.
TILE_EXPORT void TileUseTeam(const TileTeam *team);
}

#endif // TILE_RUNTIME_RUNTIME_H
