//===- MergeThreadIndices.cpp - Declare each index of a thread once -------===//
//
// Before: blocks that do not dominate each other compute the same index.
//   scf.for ... { %id = gpu.thread_id x   %thread = arith.index_cast %id ... }
//   scf.if ...  { %id = gpu.thread_id x   %thread = arith.index_cast %id ... }
// After: it is computed once, just before the first op that needs it.
//   %id = gpu.thread_id x
//   %thread = arith.index_cast %id
//   scf.for ...
//   scf.if ...
//
// Runs on mapped IR. It is only for those who read CUDA source, so it merges
// only what has a name there, and what that is computed from.
//
//===----------------------------------------------------------------------===//

#include "Tile/Conversion/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Synchronization.h"
#include "Tile/IR/Walk.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <unordered_map>

namespace mlir::tile {
#define GEN_PASS_DEF_MERGETHREADINDICES
#include "Tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The ops to merge, in order. Each can run anywhere, and gives an integer that
/// depends only on constants and on which thread of which block runs it.
static SmallVector<Operation *> findIndices(gpu::GPUFuncOp function) {
  SetVector<Operation *> fixed;
  auto isFixed = [&](Value value) {
    return fixed.contains(value.getDefiningOp());
  };
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isArithmetic = isArithOp(op) && isPure(op) &&
                        op->getNumResults() == 1 &&
                        op->getResult(0).getType().isInteger();
    if (isa<gpu::ThreadIdOp, gpu::BlockIdOp>(op) ||
        (isArithmetic && llvm::all_of(op->getOperands(), isFixed)))
      fixed.insert(op);
  });

  DenseSet<Operation *> wanted;
  for (Operation *op : llvm::reverse(fixed)) {
    if (isa<arith::IndexCastOp>(op) || !getName(op->getResult(0)).empty())
      wanted.insert(op);
    if (wanted.contains(op))
      for (Value operand : op->getOperands())
        wanted.insert(operand.getDefiningOp());
  }
  return llvm::filter_to_vector(
      fixed, [&](Operation *op) { return wanted.contains(op); });
}

/// Replaces `later` by `first`, which moves out until it dominates `later`. The
/// operands that they share dominate both, and so still dominate `first`.
static void merge(Operation *first, Operation *later) {
  Operation *place = first;
  while (!place->getBlock()->findAncestorOpInBlock(*later))
    place = place->getParentOp();
  if (place != first)
    first->moveBefore(place);
  if (getName(first->getResult(0)).empty())
    first->setLoc(later->getLoc());
  later->replaceAllUsesWith(first);
  later->erase();
}

static void mergeIndices(gpu::GPUFuncOp function) {
  constexpr auto flags = OperationEquivalence::IgnoreLocations;
  std::unordered_map<size_t, SmallVector<Operation *, 1>> seen;
  for (Operation *op : findIndices(function)) {
    SmallVector<Operation *, 1> &alike = seen[OperationEquivalence::computeHash(
        op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue, flags)];
    auto *first = llvm::find_if(alike, [&](Operation *other) {
      return OperationEquivalence::isEquivalentTo(other, op, flags);
    });
    if (first == alike.end())
      alike.push_back(op);
    else
      merge(*first, op);
  }
}

/// Whether `op` has control flow that mapped IR does not.
static bool isUnstructured(Operation *op) {
  return op->getNumRegions() != 0 &&
         (!isa<gpu::GPUFuncOp, scf::ForOp, scf::IfOp, scf::WhileOp>(op) ||
          !op->getRegion(0).hasOneBlock());
}

namespace {

struct MergeThreadIndicesPass
    : tile::impl::MergeThreadIndicesBase<MergeThreadIndicesPass> {
  void runOnOperation() override {
    for (auto kernels : getOperation().getOps<gpu::GPUModuleOp>())
      for (auto function : kernels.getOps<gpu::GPUFuncOp>())
        if (!contains(function, isUnstructured))
          mergeIndices(function);
  }
};

} // namespace
