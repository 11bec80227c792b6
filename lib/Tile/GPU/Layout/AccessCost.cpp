//===- AccessCost.cpp - What a loop's accesses cost under a layout --------===//

#include "Layout/AccessCost.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

/// Stands for an unknown stride: aligned, and far beyond a cache line.
constexpr int64_t farStride = 1 << 16;
constexpr int64_t maxBound = 1 << 16;
constexpr int64_t typicalExtent = 4096;
constexpr double typicalTrips = 16;
/// A loop of more trips counts as this many, so that it does not drown the
/// rest.
constexpr int64_t maxCountedTrips = 64;
/// How many ops an index is followed through.
constexpr int maxIndexOps = 64;

// The cost of one warp's access, in units of about one instruction. A global
// one costs one more for each sector.
constexpr double globalAccessCost = 4;
constexpr double cacheLineCost = 0.5;
constexpr double sharedAccessCost = 2;
constexpr double wavefrontCost = 2;
/// The share of its bank conflicts that a tile keeps once it has a swizzle.
constexpr double remainingConflicts = 1.0 / 32;

AccessPattern::Step AccessPattern::getStep(Value value, Value coordinate,
                                           int &budget) {
  if (value == coordinate)
    return {1, 1};
  Operation *op = value.getDefiningOp();
  if (!op ||
      isDefinedOutside(value, coordinate.getParentBlock()->getParentOp()))
    return {};
  if (--budget < 0)
    return {farStride, 1};
  SmallVector<Step, 2> steps;
  for (Value operand : op->getOperands())
    steps.push_back(getStep(operand, coordinate, budget));
  if (llvm::all_of(steps, [](Step step) { return step.stride == 0; }))
    return {};
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
    return steps[0];
  if (isa<arith::AddIOp, arith::SubIOp>(op)) {
    int64_t sign = isa<arith::AddIOp>(op) ? 1 : -1;
    return {steps[0].stride + sign * steps[1].stride,
            steps[steps[0].stride == 0].divisor};
  }
  int64_t constant = steps.size() == 2
                         ? getConstantIntValue(op->getOperand(1)).value_or(0)
                         : 0;
  if (constant <= 0 || constant > farStride ||
      std::abs(steps[0].stride) > farStride || steps[0].divisor > farStride)
    return {farStride, 1};
  if (isa<arith::MulIOp>(op))
    return {steps[0].stride * constant, steps[0].divisor};
  if (isa<arith::DivSIOp, arith::FloorDivSIOp>(op))
    return {steps[0].stride, steps[0].divisor * constant};
  return isa<arith::RemSIOp, ModOp, arith::MinSIOp>(op) ? steps[0]
                                                        : Step{farStride, 1};
}

/// Whether an atomic can be as wide as a store.
static bool addsWholeVectors(const Access &access) {
  auto update = dyn_cast<AccumulateOp>(access.op);
  Type element = getElementTypeOrSelf(access.region);
  return update && update.getCombiner() == Combiner::Add &&
         getScope(access.storage) == Scope::Global &&
         ptx::getAtomicLanes(TargetAttr::lookup(update), element) ==
             widestAccess / getElementBytes(element);
}

static std::optional<Swizzle> guessOperandSwizzle(Value tile) {
  auto type = cast<MemRefType>(tile.getType());
  int64_t width = widestAccess / getElementBytes(type);
  if (getScope(type) != Scope::Shared ||
      llvm::none_of(tile.getUsers(),
                    llvm::IsaPred<LayoutConstraintOpInterface>) ||
      type.getShape().back() % width != 0)
    return std::nullopt;
  int64_t phases =
      getAlignment(type.getShape().back() / width, lineBytes / widestAccess);
  return Swizzle{width, lineBytes / widestAccess / phases, phases};
}

AccessPattern::AccessPattern(const Access &access, ParallelOp loop)
    : storage(access.storage),
      elementBytes(getElementBytes(access.region.getType())),
      isGlobal(getScope(access.storage) == Scope::Global),
      isAtomic(access.isAtomic() && !addsWholeVectors(access)),
      swizzle(guessOperandSwizzle(storage)) {
  if (!access.isToOneElement()) {
    steps.resize(loop.getCoordinates().size());
    return;
  }
  SmallVector<int64_t> strides =
      cast<MemRefType>(access.region.getType()).getStridesAndOffset().first;
  for (Value coordinate : loop.getCoordinates()) {
    // Of several indices that move, the one that moves most often counts.
    Step &total = steps.emplace_back();
    for (auto [index, stride] :
         llvm::zip(access.getElementIndices(), strides)) {
      int budget = maxIndexOps;
      Step step = getStep(index, coordinate, budget);
      step.stride =
          std::clamp(step.stride, -farStride, farStride) *
          (ShapedType::isDynamic(stride) || stride > farStride ? farStride
                                                               : stride);
      if (step.stride != 0 &&
          (total.stride == 0 || step.divisor < total.divisor))
        total = step;
    }
  }
}

std::optional<int> AccessPattern::getContiguousDim() const {
  for (auto dim = static_cast<int>(steps.size()); dim-- > 0;)
    if (steps[dim].stride == 1)
      return dim;
  return std::nullopt;
}

int64_t AccessPattern::getVectorWidth(const Layout &layout,
                                      ArrayRef<int64_t> extents) const {
  std::optional<int> dim = getContiguousDim();
  if (!dim || isAtomic)
    return 1;
  int64_t held = layout.getWidth(*dim, extents[*dim]) / steps[*dim].divisor;
  int64_t width =
      getAlignment(std::max<int64_t>(held, 1), widestAccess / elementBytes);
  for (const Step &step : steps)
    if (step.stride != 1)
      width = getAlignment(step.stride, width);
  return width;
}

int64_t AccessPattern::countInstructions(const Layout &layout,
                                         ArrayRef<int64_t> extents,
                                         int64_t width) const {
  double count = 1;
  for (auto [position, step] : llvm::enumerate(steps)) {
    auto dim = static_cast<int>(position);
    if (step.stride != 0)
      count *= static_cast<double>(layout.getLocalExtent(dim, extents[dim])) /
               static_cast<double>(
                   std::min(step.divisor, layout.getWidth(dim, extents[dim])));
  }
  return static_cast<int64_t>(
      std::clamp(count / static_cast<double>(width), 1.0, 1e15));
}

SmallVector<int64_t, warpSize>
AccessPattern::getLaneOffsets(const Layout &layout,
                              ArrayRef<int64_t> extents) const {
  SmallVector<int64_t, warpSize> offsets;
  for (int64_t lane = 0; lane < std::min(warpSize, layout.getThreadCount());
       ++lane) {
    int64_t offset = 0;
    for (auto [dim, step] : llvm::enumerate(steps))
      offset += std::min(layout.getThreadOffset(static_cast<int>(dim), lane),
                         extents[dim] - 1) /
                step.divisor * std::abs(step.stride);
    offsets.push_back(offset);
  }
  return offsets;
}

/// The aligned blocks of `blockBytes` in which the offsets lie, each once.
static SmallVector<int64_t, warpSize> getBlocks(ArrayRef<int64_t> byteOffsets,
                                                int64_t blockBytes) {
  SmallVector<int64_t, warpSize> blocks;
  for (int64_t offset : byteOffsets)
    blocks.push_back(offset / blockBytes);
  // With a comparator it is inlined, and not `qsort`.
  llvm::sort(blocks, std::less<>());
  blocks.erase(llvm::unique(blocks), blocks.end());
  return blocks;
}

double AccessPattern::getCost(const Layout &layout,
                              ArrayRef<int64_t> extents) const {
  int64_t width = getVectorWidth(layout, extents);
  SmallVector<int64_t, warpSize> offsets = getLaneOffsets(layout, extents);
  for (int64_t &offset : offsets) {
    if (swizzle) {
      int64_t columns = cast<MemRefType>(storage.getType()).getShape().back();
      offset += swizzle->getColumn(offset / columns, offset % columns) -
                offset % columns;
    }
    offset *= elementBytes;
  }
  auto blocks = [&](int64_t bytes) {
    return static_cast<double>(getBlocks(offsets, bytes).size());
  };
  int64_t vectorBytes = width * elementBytes;
  auto wavefronts = static_cast<double>(countWavefronts(offsets, vectorBytes));
  // A swizzle that is still to be chosen will remove most bank conflicts.
  if (!swizzle)
    wavefronts = std::max(1.0, static_cast<double>(vectorBytes) *
                                   blocks(vectorBytes) / lineBytes) +
                 wavefronts * remainingConflicts;
  double each = isGlobal ? globalAccessCost + blocks(sectorBytes) +
                               blocks(lineBytes) * cacheLineCost
                         : sharedAccessCost + wavefrontCost * wavefronts;
  auto count = static_cast<double>(countInstructions(layout, extents, width));
  // A vector that straddles the end of a row goes element by element as well.
  if (std::optional<int> dim = getContiguousDim();
      width > 1 && extents[*dim] % layout.getWidth(*dim, extents[*dim]) != 0)
    count += count *
             static_cast<double>(width * layout.getWidth(*dim, extents[*dim])) /
             static_cast<double>(layout.getLocalExtent(*dim, extents[*dim]));
  return each * count;
}

int64_t tile::countWavefronts(ArrayRef<int64_t> byteOffsets,
                              int64_t vectorBytes) {
  // Wide vectors are served a half or a quarter of a warp at a time.
  int64_t unit = std::max(vectorBytes, bankBytes);
  auto lanes = static_cast<size_t>(lineBytes / unit);
  int64_t wavefronts = 0;
  for (; !byteOffsets.empty(); byteOffsets = byteOffsets.drop_front(
                                   std::min(lanes, byteOffsets.size()))) {
    std::array<int64_t, warpSize> load{};
    for (size_t place : getBlocks(byteOffsets.take_front(lanes), unit))
      ++load[place % lanes];
    wavefronts += *llvm::max_element(load);
  }
  return wavefronts;
}

SmallVector<int64_t> tile::getExtentBounds(ParallelOp loop,
                                           IndexAnalysis &analysis) {
  return llvm::map_to_vector<6>(loop.getExtents(), [&](OpFoldResult extent) {
    BigInt bound =
        std::max(analysis.getRange(analysis.getExpr(extent)).max, BigInt(0));
    return getConstantIntValue(extent) || bound <= maxBound
               ? static_cast<int64_t>(bound)
               : ShapedType::kDynamic;
  });
}

SmallVector<int64_t> tile::guessExtents(ParallelOp loop,
                                        IndexAnalysis &analysis) {
  SmallVector<int64_t> extents = getExtentBounds(loop, analysis);
  for (int64_t &extent : extents)
    extent = ShapedType::isDynamic(extent) || extent > maxBound
                 ? typicalExtent
                 : std::max<int64_t>(extent, 1);
  return extents;
}

double tile::guessFrequency(Operation *op, Operation *scope) {
  double frequency = 1;
  while ((op = op->getParentOp()) && op != scope) {
    auto loop = dyn_cast<scf::ForOp>(op);
    if (std::optional<int64_t> trips = loop ? getTripCount(loop) : std::nullopt)
      frequency *=
          static_cast<double>(std::clamp<int64_t>(*trips, 1, maxCountedTrips));
    else if (isa<LoopLikeOpInterface>(op) && !isa<ParallelOp>(op))
      frequency *= typicalTrips;
  }
  return frequency;
}
