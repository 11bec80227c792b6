//===- Ops.h - Operations of the tile dialect -------------------*- C++ -*-===//

#ifndef TILE_IR_OPS_H
#define TILE_IR_OPS_H

#include "Tile/IR/Dialect.h"
#include "Tile/IR/Synchronization.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::tile {

LogicalResult verifyInKernel(Operation *op);

/// Checks that `count` indices name one element of `buffer`.
LogicalResult verifyIndexCount(Operation *op, Value buffer, size_t count);

/// Checks the id and the thread count of a barrier. Either may be null.
LogicalResult verifyBarrier(Operation *op, IntegerAttr id, IntegerAttr threads);

/// `i1` for a yes or a no, and otherwise `i32`.
Type getVoteType(MLIRContext *context, VoteKind kind);

/// Checks that `combiner` has a meaning for elements of type `element`.
LogicalResult verifyCombiner(Operation *op, Combiner combiner, Type element);

template <typename Op>
struct Collective : OpTrait::TraitBase<Op, Collective> {};

template <typename Op>
struct PerThread : OpTrait::TraitBase<Op, PerThread> {};

template <typename Op>
struct InKernel : OpTrait::TraitBase<Op, InKernel> {
  static LogicalResult verifyTrait(Operation *op) { return verifyInKernel(op); }
};

} // namespace mlir::tile

#include "Tile/IR/Interfaces.h.inc"

#define GET_OP_CLASSES
#include "Tile/IR/Ops.h.inc"

#endif // TILE_IR_OPS_H
