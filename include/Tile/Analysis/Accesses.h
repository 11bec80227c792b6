//===- Accesses.h - Which memory an op touches ------------------*- C++ -*-===//

#ifndef TILE_ANALYSIS_ACCESSES_H
#define TILE_ANALYSIS_ACCESSES_H

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Buffers.h"

namespace mlir::tile {

/// One op's use of one buffer, as its memory effects declare it.
struct Access {
  Operation *op;
  /// The operand, which may be a slice or a view.
  Value region;
  /// What that operand is part of.
  Value storage;
  bool reads;
  bool writes;

  /// The op, if it touches a single element.
  AccessOpInterface getElement() const {
    return dyn_cast<AccessOpInterface>(op);
  }
  /// Whether it is to a single element. So is each side of an element's copy.
  bool isToOneElement() const;
  /// The indices of an access to a single element.
  OperandRange getElementIndices() const;
  bool isAtomic() const { return isa<CombineOpInterface>(op); }
};

/// The accesses of `root` and of the ops inside it, in program order. In a
/// kernel, an op with unknown effects reads and writes all that it could reach.
SmallVector<Access> getAccesses(Operation *root);

/// Whether two storages can be the same memory: they are one, tiles that were
/// given the same bytes, tensors that a caller may pass in place, or tensors of
/// which one is known only by its address.
bool mayAlias(Value lhs, Value rhs);

/// Whether two storages are one, or either is a tensor at an address, which may
/// lie anywhere in the other. Unlike tensors passed in place, those promise no
/// order.
bool mayOverlapFreely(Value lhs, Value rhs);

/// Whether the order of two accesses can matter, judging by storage alone.
bool mayConflict(const Access &lhs, const Access &rhs);
bool mayConflict(ArrayRef<Access> lhs, ArrayRef<Access> rhs);

/// Whether two accesses can touch the same element only when their `owner`s,
/// which are thread ids or coordinates, are equal. That holds for `X[i, j]` and
/// `X[i, k]` with owner `i`, and for `X[(trip * 128 + t) * 4 + v]` with owner
/// `t` in [0, 128) and `v` in [0, 4). `isShared` says which atoms have one
/// value in both accesses; all others may differ.
bool haveSameOwner(IndexAnalysis &analysis, const Access &lhs, Value lhsOwner,
                   const Access &rhs, Value rhsOwner,
                   function_ref<bool(Value)> isShared);

/// The buffer of an access, and its first index if all that it touches have
/// one.
std::pair<Value, Value> getLeadingIndex(const Access &access);

/// Whether two accesses never touch the same element.
bool areDisjoint(IndexAnalysis &analysis, const Access &lhs, const Access &rhs,
                 function_ref<bool(Value)> isShared);

/// Whether two accesses inside `loop`, which may be a kernel's grid, can touch
/// the same element only within one of its iterations.
bool staysInIteration(IndexAnalysis &analysis, const Access &lhs,
                      const Access &rhs, Operation *loop);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_ACCESSES_H
