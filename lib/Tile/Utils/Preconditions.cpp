//===- Preconditions.cpp - Refuse IR of another stage ---------------------===//

#include "Tile/Utils/Preconditions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::requireShapes(Operation *root) {
  for (const Access &access : getAccesses(root))
    for (Value buffer : {access.region, access.storage})
      if (isa<ShapedType>(buffer.getType()) &&
          llvm::is_contained(getSizes(buffer), OpFoldResult()))
        return access.op->emitOpError("needs --tile-resolve-signature first");
  return success();
}

LogicalResult tile::requireIndexed(KernelOp kernel, bool allowSuspensions) {
  return failure(contains(kernel, [&](Operation *op) {
    if (isa<AccessOpInterface, ElementCopyOpInterface, ViewOp, SliceOp, CopyOp,
            FillOp, ReduceOp, ScanOp, GemmOp>(op) ||
        (allowSuspensions && isa<SuspendOp>(op)) ||
        llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
      return false;
    op->emitOpError("comes from a later stage than this pass");
    return true;
  }));
}
