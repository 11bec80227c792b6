//===- WidthRemarks.cpp - How wide each access is, and why ----------------===//

#include "Memory/WidthRemarks.h"
#include "NVIDIA/Machine.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Remarks.h"

using namespace mlir;
using namespace mlir::tile;

static void report(const Access &access, int64_t elements, const Twine &limit) {
  int64_t bytes = elements * getElementBytes(access.region.getType());
  reportChoice(access.op->getLoc(), "width",
               describe(access.storage, "a tile") +
                   (access.writes ? " is written " : " is read ") +
                   Twine(bytes) + (bytes == 1 ? " byte" : " bytes") +
                   " at a time: " + limit);
}

static std::string findLimit(const VectorLoop &nest,
                             const ContiguousAccess &wide) {
  if (wide.vectorWidth * getElementBytes(wide.access.region.getType()) >=
      widestAccess)
    return "no access is wider";
  if (wide.vectorWidth == nest.getTrips(wide.loop) / wide.repeat)
    return "a thread takes only " + std::to_string(wide.vectorWidth) +
           " neighbouring elements";
  if (SwizzleAttr swizzle = getSwizzle(wide.access.region.getType());
      swizzle && swizzle.getWidth() == wide.vectorWidth)
    return "its swizzle keeps no more together";
  return "its address is not known to be aligned to more";
}

static StringRef findLimit(AccessOpInterface access) {
  auto loop = access->getParentOfType<scf::ForOp>();
  if (!loop || !VectorLoop::isShort(loop))
    return "a thread takes no neighbouring elements";
  Lanes lanes(cast<BlockArgument>(loop.getInductionVar()), *getTripCount(loop));
  if (lanes.getPattern(access) != LanePattern::Contiguous)
    return "a thread's elements are not neighbours in memory";
  return "its address is not known to be aligned, or a condition or another "
         "access separates its elements";
}

WidthRemarks::WidthRemarks(KernelOp kernel)
    : kernel(kernel && wantsRemarks(kernel) ? kernel : KernelOp()) {}

WidthRemarks::Key WidthRemarks::getKey(const Access &access) {
  return {withoutName(access.op->getLoc()), access.storage, access.writes};
}

void WidthRemarks::reportWide(const VectorLoop &nest,
                              ArrayRef<ContiguousAccess> contiguous) {
  if (!kernel)
    return;
  for (const ContiguousAccess &wide : contiguous) {
    reported.insert(getKey(wide.access));
    report(wide.access, wide.vectorWidth, findLimit(nest, wide));
  }
}

void WidthRemarks::reportNarrow() {
  if (!kernel)
    return;
  for (const Access &access : getAccesses(kernel)) {
    Scope scope = getScope(access.storage);
    if (isa<LoadOp, StoreOp>(access.op) &&
        (scope == Scope::Global || scope == Scope::Shared) &&
        reported.insert(getKey(access)).second)
      report(access, 1, findLimit(access.getElement()));
  }
}
