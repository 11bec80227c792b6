//===- ThreadMapOps.cpp - The layouts that authors choose -----------------===//

#include "Tile/IR/Names.h"
#include "Tile/IR/Ops.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// The compiler evaluates a map at each of its points.
constexpr int64_t maxPoints = int64_t(1) << 24;

Value ThreadMapOp::getOwner() {
  return cast<OwnerOp>(getRegion().front().back()).getThread();
}

static bool describesLoop(Operation &op) {
  auto map = dyn_cast<ThreadMapOp>(op);
  return map && map->getNumOperands() == 0;
}

LogicalResult ThreadMapOp::verify() {
  int64_t points = getReplicas();
  for (int64_t size : getShape())
    if (size < 0 || llvm::MulOverflow(points, size, points) ||
        points > maxPoints)
      return emitOpError("expects 0 to 2^24 elements in all its replicas");

  if (!getFragment()) {
    if (!isa<ParallelOp>((*this)->getParentOp()) ||
        llvm::count_if(*(*this)->getBlock(), describesLoop) != 1)
      return emitOpError("must name a fragment, or be the only one that "
                         "stands directly in a 'tile.parallel' and names none");
    return success();
  }
  MemRefType type = getFragment().getType();
  if (getScope(type) != Scope::Fragment || type.getShape() != getShape())
    return emitOpError("expects a fragment of ")
           << formatShape(getShape()) << ", but "
           << describe(getFragment(), "its operand") << " is a "
           << stringifyScope(getScope(type)) << " buffer of "
           << formatShape(type.getShape());
  return success();
}

LogicalResult ThreadMapOp::verifyRegions() {
  Block &body = getRegion().front();
  size_t count = getShape().size() + (getReplicas() > 1 ? 1 : 0);
  if (body.getNumArguments() != count ||
      !llvm::all_of(body.getArgumentTypes(),
                    [](Type type) { return type.isSignlessInteger(32); }) ||
      !isa<OwnerOp>(body.back()))
    return emitOpError("expects a region that takes ")
           << count << " of i32, and ends with 'tile.owner'";
  auto isKnown = [&](Value value) {
    return value.getParentBlock() == &body || matchPattern(value, m_Constant());
  };
  for (Operation &op : body)
    if (op.getNumRegions() != 0 || op.hasTrait<PerThread>() ||
        !isMemoryEffectFree(&op) || !llvm::all_of(op.getOperands(), isKnown))
      return emitError("a layout must give its threads by arithmetic on its "
                       "indices and on constants alone");
  return success();
}
