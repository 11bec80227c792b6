//===- Exclusive.cpp - Which tensors a thread has to itself ---------------===//

#include "Tile/Analysis/Exclusive.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `op` may order this thread with one that runs another kernel.
static bool mayAcquire(Operation *op) {
  Synchronization sync = getSynchronization(op);
  return sync.peers == Peers::Grid || mayTouchAnything(op) ||
         (sync.peers == Peers::Chosen && !sync.isRendezvous);
}

/// Whether `op` may tell a thread how far another has got.
static bool maySynchronize(Operation *op) {
  return (isa<UpdateOp>(op) && !op->use_empty()) ||
         getSynchronization(op).peers != Peers::None;
}

DenseSet<Value> tile::findExclusiveTensors(KernelOp kernel,
                                           ArrayRef<Value> tensors) {
  DenseSet<Value> exclusive;
  // Even a tensor that this kernel only reads may change under an acquire.
  if (contains(kernel, mayAcquire))
    return exclusive;
  bool synchronizes = contains(kernel, maySynchronize);

  SetVector<Value> used;
  DenseSet<Value> written;
  DenseSet<Value> updated;
  for (const Access &access : getAccesses(kernel)) {
    if (!isa<BlockArgument>(access.storage) &&
        !access.storage.getDefiningOp<TensorAtOp>())
      continue;
    used.insert(access.storage);
    if (access.writes)
      written.insert(access.storage);
    if (isa<UpdateOp>(access.op))
      updated.insert(access.storage);
  }
  for (Value tensor : tensors) {
    // Threads that never synchronise cannot share a plain write without a race.
    bool isShared =
        updated.contains(tensor) || (synchronizes && written.contains(tensor));
    bool mayBeAnother = llvm::any_of(used, [&](Value other) {
      return other != tensor && mayAlias(tensor, other) &&
             (written.contains(tensor) || written.contains(other));
    });
    if (isa<MemRefType>(tensor.getType()) && !isShared && !mayBeAnother)
      exclusive.insert(tensor);
  }
  return exclusive;
}
