//===- CheckBounds.cpp - Refuse indices outside a tile --------------------===//
//
// An index that is not proven inside its tile is tried at the first and last
// trips of the loops around it. Between a trip where it is inside and one where
// it is not, bisection finds the first that leaves, which catches a guard that
// is off by one.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Checks/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/OpLayouts.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CHECKBOUNDS
#include "Tile/Checks/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// How many loops around an access are varied, innermost first.
constexpr size_t maxLoops = 5;
constexpr int64_t maxGrownElements = 1 << 16;

static bool isAlways(IndexAnalysis &analysis, Value condition, bool outcome) {
  Operation *op = condition.getDefiningOp();
  if (auto comparison = dyn_cast_if_present<arith::CmpIOp>(op))
    return analysis.decide(comparison) == outcome;
  if (!isa_and_present<arith::AndIOp, arith::OrIOp>(op))
    return false;
  auto agrees = [&](Value part) { return isAlways(analysis, part, outcome); };
  return isa<arith::OrIOp>(op) == outcome
             ? llvm::any_of(op->getOperands(), agrees)
             : llvm::all_of(op->getOperands(), agrees);
}

/// Whether a condition around `op` never holds, or a loop has no trips.
static bool isUnreachable(IndexAnalysis &analysis, Operation *op) {
  for (; !isa<KernelOp>(op); op = op->getParentOp()) {
    Block *block = op->getBlock();
    auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
    if (branch &&
        isAlways(analysis, branch.getCondition(), block != branch.thenBlock()))
      return true;
    for (Value counter : block->getArguments())
      if (std::optional<CounterBounds> bounds = getCounterBounds(counter))
        if (analysis.isNonNegative(analysis.getExpr(bounds->first) -
                                       analysis.getExpr(bounds->limit),
                                   block))
          return true;
  }
  return false;
}

/// Whether a condition around `op` reads memory that its kernel may change.
static bool isSteeredByWrites(Operation *op) {
  SmallVector<Value> conditions;
  while (!isa<KernelOp>(op = op->getParentOp()))
    llvm::append_range(conditions, op->getOperands());
  SmallVector<Access> accesses = getAccesses(op);
  return !walkInputs(conditions, [&](Value input) {
    auto load = input.getDefiningOp<LoadOp>();
    return WalkResult(
        failure(load && mayConflict(getAccesses(load), accesses)));
  });
}

namespace {

/// Looks for an iteration in which `op` runs with `index` outside `[0, size)`.
class OverrunFinder {
public:
  OverrunFinder(IndexAnalysis &analysis, Operation *op, Value index,
                int64_t size)
      : op(op), index(index), size(size),
        loops(
            ArrayRef<Trips>(getTripsAround(analysis, op)).take_back(maxLoops)) {
  }

  /// The index in that iteration.
  std::optional<int64_t> run();

private:
  /// A trip of each loop, and then a thread.
  using Point = SmallVector<int64_t>;

  Evaluator getSample(const Point &point);
  std::optional<int64_t> getIndex(const Point &point);
  bool isOutside(const Point &point);
  bool runs(const Point &point, const Point &neighbour);
  void approach(Point &inside, Point &outside);

  Operation *op;
  Value index;
  int64_t size;
  SmallVector<Trips> loops;
};

} // namespace

Evaluator OverrunFinder::getSample(const Point &point) {
  Evaluator evaluator;
  evaluator.setThread(point.back());
  for (auto [loop, trip] : llvm::zip(loops, point))
    evaluator.setTrip(loop.counter, trip);
  return evaluator;
}

std::optional<int64_t> OverrunFinder::getIndex(const Point &point) {
  std::optional<SymbolicInt> at = getSample(point).evaluate(index);
  return at && at->isConstant() ? std::optional(at->offset) : std::nullopt;
}

bool OverrunFinder::isOutside(const Point &point) {
  int64_t at = getIndex(point).value_or(0);
  return at < 0 || at >= size;
}

/// Whether `op` always runs at `point`, or whenever it does at `neighbour`.
bool OverrunFinder::runs(const Point &point, const Point &neighbour) {
  SymbolicInt reached = getSample(point).reaches(op).value_or(SymbolicInt());
  if (reached.isConstant())
    return reached.offset != 0;
  return point != neighbour && getSample(neighbour).reaches(op) == reached &&
         !isSteeredByWrites(op);
}

/// Moves the points towards each other until they are one trip apart.
void OverrunFinder::approach(Point &inside, Point &outside) {
  for (size_t axis = 0; axis < inside.size(); ++axis) {
    Point next = inside;
    next[axis] = outside[axis];
    (isOutside(next) ? outside : inside) = next;
    while (std::abs(outside[axis] - inside[axis]) > 1) {
      next[axis] = (inside[axis] + outside[axis]) / 2;
      (isOutside(next) ? outside : inside) = next;
    }
    if (inside[axis] != outside[axis])
      return;
  }
}

std::optional<int64_t> OverrunFinder::run() {
  SmallVector<Point> corners{Point(loops.size() + 1, 0)};
  if (!getIndex(corners[0]))
    return std::nullopt;
  Point last = llvm::map_to_vector(loops, [](Trips loop) { return loop.last; });
  // Which thread runs an iteration of a parallel loop is not fixed.
  last.push_back(op->getParentOfType<ParallelOp>()
                     ? 0
                     : op->getParentOfType<KernelOp>().getThreadCount() - 1);
  for (auto [axis, end] : llvm::enumerate(last))
    for (size_t corner : llvm::seq(end == 0 ? 0 : corners.size())) {
      Point far = corners[corner];
      far[axis] = end;
      corners.push_back(far);
    }

  auto *firstOutside = llvm::partition(
      corners, [&](const Point &corner) { return !isOutside(corner); });
  for (const Point &corner : llvm::make_range(firstOutside, corners.end())) {
    Point inside = corners[0];
    Point outside = corner;
    if (firstOutside != corners.begin())
      approach(inside, outside);
    if (runs(outside, inside))
      return getIndex(outside);
    if (runs(corner, corners[0]))
      return getIndex(corner);
  }
  return std::nullopt;
}

/// The values of `index` that provably leave a tile of `size` elements. If it
/// starts a `span`, that must lie outside as a whole, and always.
static std::optional<Interval> findOverrun(IndexAnalysis &analysis,
                                           Operation *op, Value index,
                                           int64_t size,
                                           std::optional<int64_t> span) {
  Interval range = analysis.getRange(index);
  if (range.max + span.value_or(1) <= 0 || range.min >= size)
    return isUnreachable(analysis, op) ? std::nullopt : std::optional(range);
  LinearExpr at = analysis.getExpr(index);
  if (span ||
      (analysis.isNonNegative(at, op->getBlock()) &&
       analysis.isNonNegative(LinearExpr(size - 1) - at, op->getBlock())))
    return std::nullopt;
  if (std::optional<int64_t> witness =
          OverrunFinder(analysis, op, index, size).run())
    return Interval{BigInt(*witness), BigInt(*witness)};
  return std::nullopt;
}

/// TileLang takes a fragment's size from the loops that use it, and published
/// kernels rely on that. So a fragment gets the extents of its parallel loops
/// if they all agree, and each uses just its own element: then nothing depends
/// on the declared shape.
static LogicalResult growToItsLoops(Value tile) {
  auto alloc = tile.getDefiningOp<AllocOp>();
  if (!alloc || getScope(tile) != Scope::Fragment || getLayout(alloc) ||
      tile.hasOneUse())
    return failure();
  SmallVector<ArrayRef<int64_t>> extents;
  for (Operation *user : tile.getUsers()) {
    auto access = dyn_cast<AccessOpInterface>(user);
    auto loop = dyn_cast<ParallelOp>(user->getParentOp());
    if (!access || !loop || !loop.getDynamicExtents().empty() ||
        !llvm::equal(access.getIndices(), loop.getCoordinates()))
      return failure();
    extents.push_back(loop.getStaticExtents());
  }
  BigInt elements(1);
  for (int64_t extent : extents[0])
    elements *= BigInt(extent);
  if (!llvm::all_equal(extents) || elements > maxGrownElements)
    return failure();
  tile.setType(alloc.getType().clone(extents[0]));
  return success();
}

static LogicalResult checkIndices(IndexAnalysis &analysis, Operation *op,
                                  Value tile, ValueRange indices) {
  if (getScope(tile) == Scope::Global)
    return success();
  ArrayRef<int64_t> shape = cast<MemRefType>(tile.getType()).getShape();
  SmallVector<std::optional<int64_t>> spans(shape.size());
  if (auto slice = dyn_cast<SliceOp>(op))
    for (auto [dim, span] :
         llvm::zip(slice.getDims(), slice.getType().getShape()))
      if (span != 1)
        spans[dim] = span;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    // A slice that may be empty touches nothing for certain.
    if (spans[dim].value_or(1) <= 0 || ShapedType::isDynamic(shape[dim]))
      continue;
    std::optional<Interval> range =
        findOverrun(analysis, op, index, shape[dim], spans[dim]);
    if (!range)
      continue;
    if (succeeded(growToItsLoops(tile)))
      return success();
    InFlightDiagnostic error = emitError(op->getLoc(), "index ");
    error << static_cast<int64_t>(range->min);
    if (range->max != range->min)
      error << ".." << static_cast<int64_t>(range->max);
    error << " is out of bounds for dimension " << dim << " of "
          << describe(tile, "the tile") << ", which is " << formatShape(shape)
          << "; nothing outside a tile may be touched";
    error.attachNote(tile.getLoc())
        << describe(tile, "the tile") << " allocated here";
    return error;
  }
  return success();
}

namespace {

struct CheckBoundsPass : tile::impl::CheckBoundsBase<CheckBoundsPass> {
  void runOnOperation() override {
    IndexAnalysis analysis;
    getOperation().walk([&](Operation *op) {
      LogicalResult result = success();
      if (auto access = dyn_cast<AccessOpInterface>(op))
        result =
            checkIndices(analysis, op, access.getBuffer(), access.getIndices());
      else if (auto slice = dyn_cast<SliceOp>(op);
               slice && slice->getParentOfType<KernelOp>())
        result =
            checkIndices(analysis, op, slice.getSource(), slice.getOrigin());
      if (failed(result))
        signalPassFailure();
    });
  }
};

} // namespace
