//===- Addressing.h - From indices to offsets in memory ---------*- C++ -*-===//

#ifndef TILE_UTILS_ADDRESSING_H
#define TILE_UTILS_ADDRESSING_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Fails, with a diagnostic, if nothing says how large the accessed buffer is.
LogicalResult requireSizes(AccessOpInterface access);

/// The indices into its buffer of the element `at` of a buffer or slice.
std::pair<Value, SmallVector<Value>> locate(KernelBuilder &b, Value region,
                                            ValueRange at);

/// Whether the last dimension of a tile, or of a slice of one, is contiguous.
bool hasContiguousRows(Value matrix);

/// Has the host entry check that `tensor` starts at a multiple of `bytes`.
void requireAlignment(BlockArgument tensor, int64_t bytes);

/// The strides of a buffer, in elements.
SmallVector<OpFoldResult> buildStrides(KernelBuilder &b, Value buffer);

/// The flat offset of an element, in 32 bits where every element's fits.
/// Indices may be vectors.
Value buildOffset(KernelBuilder &b, Value buffer, ValueRange indices);

/// `tile_machine.read` and `tile_machine.write` of an element of `buffer`,
/// which may be a view. They hold a bool in a byte. With `lanes`, the value is
/// a vector.
Value buildRead(KernelBuilder &b, Value buffer, Value offset, int64_t lanes = 0,
                Value mask = {});
void buildWrite(KernelBuilder &b, Value value, Value buffer, Value offset,
                Value mask = {});

} // namespace mlir::tile

#endif // TILE_UTILS_ADDRESSING_H
