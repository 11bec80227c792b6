//===- ABI.h - The arguments of a packed call -------------------*- C++ -*-===//
//
// A packed entry has TVM-FFI's calling convention: TileCell has the layout of
// its TVMFFIAny, and TileTensor that of DLPack's DLTensor.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_ABI_H
#define TILE_RUNTIME_ABI_H

#include <cstdint>

enum TileTag : int32_t {
  TileTagNone = 0,
  TileTagInteger = 1,
  TileTagBool = 2,
  TileTagReal = 3,
  TileTagTensor = 7,
  /// TVM-FFI's own tensor: an object header, and then a TileTensor.
  TileTagTensorObject = 70,
};

constexpr int TileObjectHeaderBytes = 24;

/// Other clients leave these zero.
enum TileFlags : uint32_t {
  /// A tensor that must not be written.
  TileFlagReadOnly = 1,
  /// An integer of 2^63 or more, held as its bits.
  TileFlagAboveInt64 = 2,
};

enum TileDeviceType : int32_t {
  TileDeviceCPU = 1,
  TileDeviceCUDA = 2,
  TileDeviceCUDAManaged = 13,
};

enum TileDtypeCode : uint8_t {
  TileDtypeInt = 0,
  TileDtypeUInt = 1,
  TileDtypeFloat = 2,
  TileDtypeBFloat = 4,
  TileDtypeComplex = 5,
  TileDtypeBool = 6,
  TileDtypeFloat8E4M3 = 8,
  TileDtypeFloat8E4M3FN = 10,
  TileDtypeFloat8E4M3FNUZ = 11,
  TileDtypeFloat8E5M2 = 12,
  TileDtypeFloat8E5M2FNUZ = 13,
  TileDtypeFloat8E8M0FNU = 14,
};

struct TileTensor {
  void *data;
  int32_t deviceType;
  int32_t deviceId;
  int32_t rank;
  uint8_t dtypeCode;
  uint8_t dtypeBits;
  uint16_t dtypeLanes;
  int64_t *shape;
  /// In elements. Null means row-major.
  int64_t *strides;
  uint64_t byteOffset;
};

struct TileCell {
  int32_t tag;
  uint32_t flags;
  union {
    int64_t integer;
    double real;
    TileTensor *tensor;
  };
};

/// `__tvm_ffi_<name>`: checks every argument, then runs the program. It takes
/// all of the program's parameters but its sizes, outputs and workspace
/// included. Returns 0, or -1 with the error set.
using TilePackedEntry = int32_t (*)(void *self, const TileCell *args,
                                    int32_t numArgs, TileCell *result);

/// `<name>_shapes`, present if an output or workspace has a dynamic shape.
/// It takes the same cells but reads only the inputs', which it checks. Then it
/// writes every dimension of each output and workspace, in parameter order.
using TileShapesEntry = int32_t (*)(const TileCell *args, int32_t numArgs,
                                    int64_t *dims);

#endif // TILE_RUNTIME_ABI_H
