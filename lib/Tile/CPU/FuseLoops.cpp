//===- FuseLoops.cpp - Fuse neighbouring parallel loops -------------------===//
//
// Loops of the same extents fuse whole, so that values pass in registers. Loops
// over long rows then fuse by rows, so that a row goes through all of them
// while it is in the first-level cache:
//
//   parallel (i, j) { x[i, j] = X[..]; peak[i] max= x[i, j] }
//   parallel (i, j) { Y[..] = x[i, j] - peak[i] }
// becomes
//   parallel (i) { parallel (j) { ... }  parallel (j) { ... } }
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"
#include "Vectorize/LaneCost.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FUSELOOPS
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// From this length on, a row's scalar work is small beside its vector work.
constexpr int64_t longRow = 256;
/// How many loops back to look, which keeps the pass linear.
constexpr unsigned maxDistance = 8;
constexpr size_t maxFusedAccesses = 48;

namespace {
enum class Level { Whole, Rows };
} // namespace

static bool isNest(ParallelOp loop) {
  return collect<ParallelOp>(loop).size() > 1;
}

/// Whether `loop` runs well with its last dimension in lanes.
static bool isStreamlined(ParallelOp loop) {
  Lanes lanes(loop.getCoordinates().back(), 4);
  return canVectorize(loop, lanes) &&
         llvm::none_of(collect<AccessOpInterface>(loop), [&](auto access) {
           return lanes.getPattern(access) == LanePattern::Scattered;
         });
}

static bool hasLongRows(ParallelOp loop) {
  ArrayRef<int64_t> extents = loop.getStaticExtents();
  return extents.size() == 1 ? isNest(loop)
                             : extents.back() >= longRow && isStreamlined(loop);
}

/// How many leading dimensions are worth fusing at `level`; zero for none.
static size_t getDepth(ParallelOp first, ParallelOp second, Level level) {
  SmallVector<OpFoldResult> lhs = first.getExtents();
  SmallVector<OpFoldResult> rhs = second.getExtents();
  auto agree = [&](size_t dim) {
    return isEqualConstantIntOrValue(lhs[dim], rhs[dim]) &&
           first.getCoordinates()[dim].getType() ==
               second.getCoordinates()[dim].getType();
  };
  if (level == Level::Whole)
    return lhs.size() == rhs.size() &&
                   llvm::all_of(llvm::seq(lhs.size()), agree) &&
                   isStreamlined(first) && isStreamlined(second)
               ? lhs.size()
               : 0;
  auto joinsRows = [](ParallelOp loop) {
    return hasLongRows(loop) || (loop.getCoordinates().size() == 1 &&
                                 loop.getStaticExtents()[0] < longRow);
  };
  return agree(0) && (hasLongRows(first) || hasLongRows(second)) &&
                 joinsRows(first) && joinsRows(second)
             ? 1
             : 0;
}

/// Whether the loops share data, and only within matching iterations.
static bool shouldFuse(ParallelOp first, ParallelOp second, size_t depth) {
  SmallVector<Access> before = getAccesses(first);
  SmallVector<Access> after = getAccesses(second);
  IndexAnalysis analysis;
  auto isShared = [&](Value atom) {
    return isDefinedOutside(atom, first) && isDefinedOutside(atom, second);
  };
  bool sharesData = false;
  for (const Access &lhs : before)
    for (const Access &rhs : after) {
      sharesData |= lhs.storage == rhs.storage;
      if (mayConflict(lhs, rhs) && !areDisjoint(analysis, lhs, rhs, isShared) &&
          !llvm::all_of(llvm::seq(depth), [&](size_t dim) {
            return haveSameOwner(analysis, lhs, first.getCoordinates()[dim],
                                 rhs, second.getCoordinates()[dim], isShared);
          }))
        return false;
    }
  return sharesData;
}

/// Whether `later` must stay after `earlier`.
static bool dependsOn(Operation *later, Operation *earlier) {
  return llvm::any_of(
             earlier->getUsers(),
             [&](Operation *user) { return later->isAncestor(user); }) ||
         mayConflict(getAccesses(earlier), getAccesses(later));
}

/// Moves the ops between two loops out of the way, if they all can be.
static bool bringTogether(ParallelOp first, ParallelOp second) {
  SmallVector<Operation *> above;
  SmallVector<Operation *> below{first};
  for (Operation *op = first->getNextNode(); op != second;
       op = op->getNextNode()) {
    bool isStuck = llvm::any_of(
        below, [&](Operation *earlier) { return dependsOn(op, earlier); });
    if (isStuck && dependsOn(second, op))
      return false;
    (isStuck ? below : above).push_back(op);
  }
  for (Operation *op : above)
    op->moveBefore(first);
  return true;
}

static ParallelOp keepLeading(ParallelOp loop, size_t depth) {
  auto rank = static_cast<unsigned>(loop.getCoordinates().size());
  if (depth == rank)
    return loop;
  SmallVector<unsigned> inner =
      llvm::to_vector(llvm::seq<unsigned>(depth, rank));
  return cast<ParallelOp>(sinkDimensions(loop, inner)->getParentOp());
}

/// Returns the fused loop, or null.
static ParallelOp fuseUpwards(ParallelOp second, Level level) {
  if (ordersMemory(second))
    return {};
  unsigned distance = 0;
  for (Operation *op = second->getPrevNode(); op && distance < maxDistance;
       op = op->getPrevNode()) {
    // Another block may write what the loops touch, while this one waits here.
    if (ordersMemory(op))
      break;
    auto first = dyn_cast<ParallelOp>(op);
    distance += op->getNumRegions();
    if (!first || getAccesses(first).size() + getAccesses(second).size() >
                      maxFusedAccesses)
      continue;
    size_t depth = getDepth(first, second, level);
    if (depth == 0 || !shouldFuse(first, second, depth) ||
        !bringTogether(first, second))
      continue;
    first = keepLeading(first, depth);
    second = keepLeading(second, depth);
    for (auto [from, to] :
         llvm::zip(second.getCoordinates(), first.getCoordinates()))
      from.replaceAllUsesWith(to);
    KernelBuilder b(first);
    b.setInsertionPointToEnd(first.getBody());
    b.take(second.getBody());
    second.erase();
    return first;
  }
  return {};
}

static void fuseBlock(Block &block) {
  for (Level level : {Level::Whole, Level::Rows})
    for (ParallelOp loop : llvm::to_vector(block.getOps<ParallelOp>()))
      while (loop)
        loop = fuseUpwards(loop, level);
  for (Operation &op : block)
    for (Region &region : op.getRegions())
      llvm::for_each(region, fuseBlock);
}

namespace {

struct FuseLoopsPass : tile::impl::FuseLoopsBase<FuseLoopsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      // A barrier orders accesses in a way that their effects do not show.
      if (!hasRendezvous(kernel) && !contains(kernel, llvm::IsaPred<LeaveOp>))
        fuseBlock(*kernel.getBody());
  }
};

} // namespace
