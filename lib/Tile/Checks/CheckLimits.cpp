//===- CheckLimits.cpp - Refuse programs far beyond real use --------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Checks/ProgramRules.h"
#include "Tile/IR/Limits.h"
#include "Tile/IR/Ops.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult checkCount(Location loc, StringRef owner, size_t count,
                                int64_t most, StringRef what) {
  if (static_cast<int64_t>(count) <= most)
    return success();
  return emitError(loc) << owner << " can have at most " << most << " " << what;
}

/// Of the sizes that are constant and positive.
static BigInt multiply(ArrayRef<int64_t> sizes) {
  BigInt product(1);
  for (int64_t size : sizes)
    product *= std::max<int64_t>(size, 1);
  return product;
}

static LogicalResult checkShape(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type)
    return success();
  if (multiply(type.getShape()) > maxDynamicSize)
    return emitError(value.getLoc(), "a shape can have at most 2^47 elements");
  return checkCount(value.getLoc(), "a shape", type.getRank(), limits::rank,
                    "dimensions");
}

static LogicalResult checkSpace(IterationSpaceOpInterface space) {
  StringRef owner = isa<KernelOp>(space) ? "a grid" : "a parallel loop";
  if (multiply(space.getStaticExtents()) > INT64_MAX)
    return emitError(space.getLoc())
           << owner << " can have at most 2^63 - 1 points";
  return checkCount(space.getLoc(), owner, space.getStaticExtents().size(),
                    limits::rank, "dimensions");
}

/// A grid's limits are left to the call, so that any size's code can be read.
static LogicalResult checkBlock(KernelOp kernel) {
  constexpr int32_t mostAlongZ = 64;
  ArrayRef<int32_t> threads = kernel.getThreads();
  if (!TargetAttr::lookup(kernel).isGPU() || threads.size() < 3 ||
      threads[2] <= mostAlongZ)
    return success();
  return emitError(kernel.getLoc())
         << "this launch has " << threads[2]
         << " threads along z, but a GPU allows at most " << mostAlongZ;
}

/// `depth` counts the loops and branches around `op`, and `count` the ops seen.
static LogicalResult check(Operation *op, size_t depth, size_t &count) {
  Location loc = op->getLoc();
  if (failed(checkCount(loc, "a program", ++count, limits::operations,
                        "operations")) ||
      failed(checkCount(loc, "a statement", depth, limits::nesting,
                        "loops and branches around it")))
    return failure();
  for (Value result : op->getResults())
    if (failed(checkShape(result)))
      return failure();
  if (auto space = dyn_cast<IterationSpaceOpInterface>(op);
      space && failed(checkSpace(space)))
    return failure();
  if (auto kernel = dyn_cast<KernelOp>(op);
      kernel && failed(checkBlock(kernel)))
    return failure();
  if (auto block = dyn_cast<BlockOp>(op);
      block && failed(checkCount(loc, "a loop or a launch",
                                 block.getBody()->getArgument(0).getNumUses(),
                                 limits::exits, "early exits")))
    return failure();
  // One `tile.block` only marks where an exit goes.
  bool isLevel = !isa<func::FuncOp, KernelOp>(op) &&
                 (!isa<BlockOp>(op) || isa<BlockOp>(op->getParentOp()));
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (failed(check(&inner, depth + isLevel, count)))
        return failure();
  return success();
}

LogicalResult tile::checkLimits(func::FuncOp program) {
  if (failed(checkCount(program.getLoc(), "a program",
                        program.getNumArguments(), limits::parameters,
                        "parameters")))
    return failure();
  for (Value parameter : program.getArguments())
    if (failed(checkShape(parameter)))
      return failure();
  size_t count = 0;
  return check(program, 0, count);
}
