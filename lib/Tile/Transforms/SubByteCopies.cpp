//===- SubByteCopies.cpp - Copies and fills of 4-bit elements -------------===//

#include "SubByteCopies.h"
#include "Expander.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

static bool needsLoops(Operation *op, const SubByteStorage &storage) {
  if (auto fill = dyn_cast<FillOp>(op))
    return storage.isPacked(fill.getDest());
  auto copy = dyn_cast<CopyOp>(op);
  if (!copy)
    return false;
  Type dest = getElementTypeOrSelf(copy.getDest());
  return storage.isPacked(copy.getSource()) ||
         storage.isPacked(copy.getDest()) ||
         (isSubByte(dest) && dest != getElementTypeOrSelf(copy.getSource()));
}

/// Halves the trips of `loop`'s last counter, which starts at zero.
static void halveTrips(Operation *loop) {
  KernelBuilder b(loop);
  if (auto serial = dyn_cast<scf::ForOp>(loop))
    return serial.setUpperBound(b.div(serial.getUpperBound(), b.number(2)));
  auto parallel = cast<ParallelOp>(loop);
  SmallVector<int64_t> extents(parallel.getStaticExtents());
  if (ShapedType::isStatic(extents.back())) {
    extents.back() /= 2;
    return parallel.setStaticExtents(extents);
  }
  OpOperand &extent = *std::prev(parallel.getDynamicExtentsMutable().end());
  extent.set(b.div(extent.get(), b.number(2)));
}

/// Unrolls the loop of a copy or a fill by two along the rows of its packed
/// destination, if each row starts and ends with a byte. A store under a
/// condition may be made for just one half of a byte, so it stays alone.
static void pairStores(StoreOp store, const SubByteStorage &storage,
                       StorePairs &pairs) {
  Operation *loop = store->getParentOp();
  if (!isa<ParallelOp, scf::ForOp>(loop))
    return;
  Block *body = store->getBlock();
  Value counter = body->getArguments().back();
  Value column = store.getIndices().back();
  if (IndexAnalysis().getModularExpr(column).getCoefficient(counter) != 1 ||
      getTrailingZeros(column, counter) == 0 ||
      !storage.isEven(getCounterBounds(counter)->limit))
    return;

  halveTrips(loop);
  SmallVector<Operation *> element(llvm::make_pointer_range(
      llvm::make_range(body->begin(), std::next(store->getIterator()))));
  KernelBuilder b(element.front());
  Value low = b.mul(counter, b.number(2));
  counter.replaceAllUsesExcept(low, low.getDefiningOp());
  b.setInsertionPointAfter(store);
  IRMapping high;
  high.map(low, b.add(low, b.number(1)));
  for (Operation *op : element)
    b.clone(*op, high);
  pairs[store] = cast<StoreOp>(high.lookup(store.getOperation()));
}

LogicalResult tile::expandSubByteCopies(Operation *root,
                                        const SubByteStorage &storage,
                                        StorePairs &pairs) {
  for (Operation *op : collect<Operation *>(root)) {
    if (!needsLoops(op, storage))
      continue;
    if (failed(requireShapes(op)))
      return failure();
    if (auto copy = dyn_cast<CopyOp>(op);
        copy && copy.getAsync() && TargetAttr::lookup(op).isGPU())
      reportMissed(op->getLoc(), "pipeline",
                   "this copy is synchronous: it moves elements of 4 bits; "
                   "copy a view of their bytes");
    if (auto copy = dyn_cast<CopyOp>(op);
        copy && TargetAttr::lookup(op).hasFeature(feature::tma) &&
        op->getParentOfType<PipelinedOp>() &&
        getScope(copy.getSource()) == Scope::Global &&
        getScope(copy.getDest()) == Scope::Shared)
      reportMissed(op->getLoc(), "tma",
                   "this copy does not use TMA: it moves elements of 4 bits; "
                   "copy a view of their bytes");
    Operation *previous = op->getPrevNode();
    Expander expander(op);
    llvm::TypeSwitch<Operation *>(op).Case<CopyOp, FillOp>(
        [&](auto collective) { expander.expand(collective); });
    expander.guardAccesses();
    if (expander.hasFailed)
      return failure();
    // Only loops: outside them, the counter around a store is the author's.
    for (Operation *made = op->getPrevNode(); made != previous;
         made = made->getPrevNode())
      if (isa<ParallelOp, scf::ForOp>(made))
        for (StoreOp store : collect<StoreOp>(made))
          if (storage.isPacked(store.getBuffer()))
            pairStores(store, storage, pairs);
    op->erase();
  }
  return success();
}
