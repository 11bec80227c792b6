//===- LaneRemarks.cpp - How wide each loop is, and why -------------------===//

#include "Vectorize/LaneRemarks.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Remarks.h"
#include "Vectorize/LaneCost.h"
#include "Vectorize/LaneWindows.h"

using namespace mlir;
using namespace mlir::tile;

/// Reports the tensors whose lanes lie far apart.
static void reportScattered(ParallelOp loop, unsigned dim, int64_t width) {
  BlockArgument coordinate = loop.getCoordinates()[dim];
  Lanes lanes(coordinate, width);
  for (const Access &access : getAccesses(loop)) {
    AccessOpInterface element = access.getElement();
    if (!isa<LoadOp, StoreOp>(access.op) ||
        getScope(access.storage) != Scope::Global ||
        lanes.getPattern(element) != LanePattern::Scattered ||
        LaneWindows::find(element, lanes, coordinate, width))
      continue;
    bool isStrided = llvm::all_of(element.getIndices(), [&](Value index) {
      return lanes.getStride(index).has_value();
    });
    reportMissed(access.op->getLoc(), "width",
                 describe(access.storage, "a tensor") +
                     (access.writes ? " is written" : " is read") +
                     " one element at a time: " +
                     (isStrided ? "the access is strided, so neighbouring "
                                  "iterations are far apart in memory"
                                : "its index follows no fixed stride"));
  }
}

void tile::reportVectorLoop(ParallelOp loop, unsigned dim, int64_t width) {
  if (!wantsRemarks(loop))
    return;
  int64_t extent = loop.getStaticExtents()[dim];
  int64_t bytes = TargetAttr::lookup(loop).getVectorBytes();
  StringRef name = getName(loop.getCoordinates()[dim]);
  std::string limit =
      ShapedType::isStatic(extent) && extent <= width
          ? "it has only " + std::to_string(extent)
          : llvm::formatv(
                "a vector of {0} bytes holds that many elements of {1} bytes",
                bytes, bytes / width)
                .str();
  reportChoice(loop.getLoc(), "width",
               "this loop runs " + Twine(width) + " iterations" +
                   (name.empty() ? "" : " of ") + name +
                   " at a time: " + limit);
  reportScattered(loop, dim, width);
}

static StringRef describeObstacle(Operation *op) {
  return TypeSwitch<Operation *, StringRef>(op)
      .Case([](scf::ForOp) { return "a loop whose trips vary"; })
      .Case([](scf::WhileOp) { return "a while loop or an early exit"; })
      .Case([](CombineOpInterface) { return "an atomic"; })
      .Case([](AllocOp) { return "a large local tile"; })
      .Default(op->getName().getStringRef());
}

void tile::reportScalarLoop(ParallelOp loop) {
  if (!wantsRemarks(loop))
    return;
  ArrayRef<int64_t> extents = loop.getStaticExtents();
  while (!extents.empty() && extents.back() == 1)
    extents = extents.drop_back();
  if (extents.empty())
    return;
  unsigned dim = extents.size() - 1;
  StringRef verdict = "this loop runs one iteration at a time: ";
  Lanes lanes(loop.getCoordinates()[dim], Lanes::unaligned);
  if (Operation *obstacle = findObstacle(loop, lanes))
    return reportMissed(loop.getLoc(), "width",
                        verdict + "it holds " + describeObstacle(obstacle) +
                            ", at " +
                            describeLine(obstacle->getLoc(), loop.getLoc()));
  reportChoice(loop.getLoc(), "width", verdict + "vectors would be slower");
  reportScattered(loop, dim, TargetAttr::lookup(loop).getVectorBytes() / 4);
}
