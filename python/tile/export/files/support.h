// What generated host code needs at run time.

#ifndef TILE_SUPPORT_H
#define TILE_SUPPORT_H

#include "Cuda.h"
#include "Error.h"
#include "config.h"
#include "tile_tensor.h"

enum { TILE_TAG_INTEGER = 1, TILE_TAG_REAL = 3, TILE_TAG_TENSOR = 7 };
enum { TILE_FLAG_ABOVE_INT64 = 2 };

/// One argument of a generated entry.
typedef struct {
  int32_t tag;
  uint32_t flags;
  union {
    int64_t integer;
    double real;
    const DLTensor *tensor;
  };
} TileValue;

/// Each returns 0, or -1 with the error set.
typedef int32_t TileRunEntry(void *context, const TileValue *values,
                             int32_t count, TileValue *result);
typedef int32_t TileCheckEntry(const TileValue *values, int32_t count);
typedef int32_t TileShapesEntry(const TileValue *values, int32_t count,
                                int64_t *dims);

/// Calls `entry`, and gives a message to a failure that left none.
static inline int32_t TileRun(TileRunEntry *entry, TileCudaContext context,
                              const TileValue *values, int32_t count) {
  TileValue result = {0};
  TileClearError();
  return TileEnsureError(entry(&context, values, count, &result));
}

static inline TileValue TileInteger(int64_t integer) {
  return (TileValue){.tag = TILE_TAG_INTEGER, .integer = integer};
}

static inline TileValue TileUnsigned(uint64_t integer) {
  TileValue value = TileInteger((int64_t)integer);
  value.flags = integer > INT64_MAX ? TILE_FLAG_ABOVE_INT64 : 0;
  return value;
}

static inline TileValue TileReal(double real) {
  return (TileValue){.tag = TILE_TAG_REAL, .real = real};
}

static inline TileValue TileTensorValue(const DLTensor *tensor) {
  return (TileValue){.tag = TILE_TAG_TENSOR, .tensor = tensor};
}

// Python's arithmetic on sizes. Dividing by zero gives zero.

static inline int64_t TileFloorDiv(int64_t a, int64_t b) {
  if (b == 0 || b == -1)
    return a * b;
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t TileMod(int64_t a, int64_t b) {
  return a - TileFloorDiv(a, b) * b;
}

static inline int64_t TileMin(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t TileMax(int64_t a, int64_t b) { return a > b ? a : b; }

/// Declares `name`, and fills it with a file from the build and a zero byte.
#define TILE_EMBED(name, file)                                                 \
  extern const char name[] __attribute__((visibility("hidden")));              \
  __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" file      \
          "\"\n.byte 0\n.popsection")

#endif
