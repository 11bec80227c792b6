//===- Error.h - Each thread's last error ---------------------------------===//

#ifndef TILE_RUNTIME_ERROR_H
#define TILE_RUNTIME_ERROR_H

#include "Tile/Export.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// A message that fits this many bytes, with its zero, allocates nothing.
enum { TileShortErrorBytes = 2048 };

/// Sets this thread's error and returns -1. The format is printf's without `*`,
/// and `{dtype}` takes an int64_t holding a DLPack dtype and prints its name.
TILE_EXPORT int32_t TileFail(const char *format, ...);

/// The error that this thread set last.
TILE_EXPORT const char *TileLastError(void);

/// Emitted C that is built without TILE_RUNTIME fails with no message when it
/// cannot allocate its scratch. To give it one, call these before and after
/// its entry. The second returns 0 if `status` is 0, and otherwise -1.
TILE_EXPORT void TileClearError(void);
TILE_EXPORT int32_t TileEnsureError(int32_t status);

/// For callers that can return no status: unless it is 0, prints the last error
/// and ends the process.
TILE_EXPORT void TileAbortOnFailure(int32_t status);

#ifdef __cplusplus
}
#endif

#endif // TILE_RUNTIME_ERROR_H
