//===- Buffers.h - What a buffer value stands for ---------------*- C++ -*-===//

#ifndef TILE_IR_BUFFERS_H
#define TILE_IR_BUFFERS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// The argument or allocation behind a buffer, through slices and views.
Value getStorage(Value region);

/// The scope of the storage behind a buffer or slice.
Scope getScope(Value region);

/// Whether a view or foreign code sees where the elements of `tile` lie, so
/// that it must stay row-major.
bool mustStayRowMajor(Value tile);

/// The extents of a buffer or slice. A dynamic one is null if the buffer is an
/// argument that no `tile.bind` describes.
SmallVector<OpFoldResult> getSizes(Value region);

/// The bytes that a tile, or a slice of static shape, holds.
int64_t getTileBytes(Value tile);

/// The strides in a buffer's layout. Empty if it is row-major.
SmallVector<OpFoldResult> getDeclaredStrides(Value buffer);

/// The `tile.bind` that describes an argument, or null.
BindOp getBinding(Value tensor);

} // namespace mlir::tile

#endif // TILE_IR_BUFFERS_H
