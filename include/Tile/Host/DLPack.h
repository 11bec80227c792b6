//===- DLPack.h - Element types as a packed call states them ----*- C++ -*-===//

#ifndef TILE_HOST_DLPACK_H
#define TILE_HOST_DLPACK_H

#include "mlir/IR/Types.h"

namespace mlir::tile {

/// `code + (bits << 8) + (lanes << 16)`, for a buffer's element type.
int32_t getDLPackDtype(Type element);

/// The dtypes that a tensor of `element` accepts, its own first.
SmallVector<int32_t> getAcceptedDtypes(Type element);

/// Those that a `tile.packed` tensor accepts.
SmallVector<int32_t> getPackedDtypes();

} // namespace mlir::tile

#endif // TILE_HOST_DLPACK_H
