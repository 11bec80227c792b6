//===- SubByteStorage.h - Where 4-bit elements share a byte -----*- C++ -*-===//
//
// *Packed* storage has two elements in each byte along its last dimension, the
// first in the low bits. Storage is packed wherever its bytes can be seen: in a
// tensor of the caller's, and in anything that also has another element type
// through a view. Other tiles and workspace give each element a byte.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_SUBBYTESTORAGE_H
#define TILE_LIB_TRANSFORMS_SUBBYTESTORAGE_H

#include "Tile/IR/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tile {

class SubByteStorage {
public:
  explicit SubByteStorage(func::FuncOp program);

  /// Fails, with a diagnostic, at a packed buffer whose rows do not each start
  /// a byte. For dynamic sizes and strides, it adds asserts for the host entry.
  LogicalResult requireWholeBytes();

  /// Whether `region` is a buffer or a slice of packed 4-bit elements.
  bool isPacked(Value region) const;

  /// Whether the size `extent` is known to be even.
  bool isEven(OpFoldResult extent) const;

  /// Gives every buffer and slice of 4-bit elements its type of bytes, and a
  /// packed one its sizes and strides in bytes. After this, nothing is packed.
  void convertToBytes();

private:
  LogicalResult requireWholeBytes(Value buffer);
  void halve(Value buffer);

  func::FuncOp program;
  DenseSet<Value> packedStorages;
  /// The dynamic sizes that the host entry checks.
  DenseSet<Value> evenSizes;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUBBYTESTORAGE_H
