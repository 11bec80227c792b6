// Tensor descriptors and status codes, shared by every package that Tile
// exports. Include your own copy of DLPack first, if you have one.

#ifndef TILE_TENSOR_H
#define TILE_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(DLPACK_DLPACK_H_) && __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

#ifndef DLPACK_DLPACK_H_
typedef enum { kDLCPU = 1, kDLCUDA = 2, kDLCUDAManaged = 13 } DLDeviceType;

typedef enum {
  kDLInt = 0,
  kDLUInt = 1,
  kDLFloat = 2,
  kDLBfloat = 4,
  kDLBool = 6,
  kDLFloat8_e4m3fn = 10,
  kDLFloat8_e5m2 = 12,
  kDLFloat8_e8m0fnu = 14
} DLDataTypeCode;

typedef struct {
  DLDeviceType device_type;
  int32_t device_id;
} DLDevice;

typedef struct {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} DLDataType;

typedef struct {
  void *data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t *shape;
  /// In elements. Null means row-major.
  int64_t *strides;
  uint64_t byte_offset;
} DLTensor;
#endif

typedef enum {
  TILE_OK = 0,
  /// Nothing was written.
  TILE_INVALID_ARGUMENT = 1,
  /// Nothing was written.
  TILE_WORKSPACE_TOO_SMALL = 2,
  /// The CUDA driver or a kernel failed. Outputs may be partly written.
  TILE_RUN_FAILED = 3
} TileStatus;

#define TILE_API __attribute__((visibility("default")))

#endif
