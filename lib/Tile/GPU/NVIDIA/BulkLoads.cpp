//===- BulkLoads.cpp - Bulk loads on memory barriers ----------------------===//

#include "NVIDIA/BulkLoads.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"

using namespace mlir;
using namespace mlir::tile;

Operation *tile::findOutermostLoop(Operation *op) {
  Operation *outermost = op;
  for (; !isa<KernelOp>(op); op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op))
      outermost = op;
  return outermost;
}

void tile::startBulkLoads(ArrayRef<Operation *> ops, Value barriers,
                          Value index) {
  SmallVector<BulkCopyOp> copies;
  for (Operation *op : ops)
    llvm::append_range(copies, collect<BulkCopyOp>(op));
  int64_t bytes = 0;
  bool areCertain = true;
  for (BulkCopyOp copy : copies) {
    bytes += getTileBytes(copy.getDest());
    areCertain &= llvm::is_contained(ops, copy);
  }
  // The arrival must not come before any bytes are expected, or the phase
  // would end without them.
  KernelBuilder b(copies.front());
  if (!areCertain)
    b.setInsertionPointAfter(ops.back());
  MBarrierArriveOp::create(b, barriers, index,
                           areCertain ? b.i32(bytes) : Value());

  for (BulkCopyOp copy : copies) {
    KernelBuilder at(copy);
    if (!areCertain)
      MBarrierExpectOp::create(at, barriers, index,
                               at.i32(getTileBytes(copy.getDest())));
    BulkLoadOp::create(at, copy.getSource(), copy.getDest(), barriers, index,
                       copy.getEvictAttr(), copy.getMulticast());
    copy.erase();
  }
}
