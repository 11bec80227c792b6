//===- ScheduleOps.cpp - Blocks that do many tiles ------------------------===//

#include "Tile/Machine/Ops.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult ResidentBlockOp::verify() {
  for (Value coordinate : (*this)->getParentOfType<KernelOp>().getCoordinates())
    if (!coordinate.use_empty())
      return emitOpError("expects its kernel not to use its own coordinates");
  return success();
}

LogicalResult LocateTileOp::verify() {
  size_t least = std::max(size_t(getDim()) + 1, size_t(getPanel() ? 2 : 1));
  if (getExtents().size() < least)
    return emitOpError("expects at least ")
           << least << " dimensions, but got " << getExtents().size();
  if (Type extent = getExtents()[getDim()].getType(); extent != getType())
    return emitOpError("expects the type of its extent, ")
           << extent << ", but got " << getType();
  return success();
}
