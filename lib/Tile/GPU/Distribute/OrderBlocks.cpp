//===- OrderBlocks.cpp - Choose the order of a grid's blocks --------------===//
//
// A GPU starts blocks row by row. With `tile.panel = 2`, the blocks of a 3 by 3
// grid take their indices in this order instead, so that those that run
// together share more of what they read:
//
//   0 2 4
//   1 3 5
//   6 7 8
//
// Without that hint, a kernel whose products take more trips at one end of the
// grid, as causal attention's do, starts those blocks first. Otherwise the GPU
// would idle while the last long blocks finish.
//
//===----------------------------------------------------------------------===//

#include "Distribute/OrderBlocks.h"
#include "Distribute/Trend.h"
#include "NVIDIA/LowerMMA.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Recompute.h"

using namespace mlir;
using namespace mlir::tile;

/// The rows whose blocks are sorted by length together. More would balance the
/// load better, but fewer of the blocks that run at once would share a row's
/// data in the L2 cache.
constexpr int64_t sortedRows = 32;

namespace {

/// Gives the blocks of a kernel's first `rank` dimensions new indices.
class Renumbering {
public:
  Renumbering(KernelOp kernel, unsigned rank);

  void orderInPanels(int64_t panel);
  void startWithLongest(unsigned dim, Trend trend);

private:
  void replace(unsigned dim, Value ordered);

  KernelOp kernel;
  KernelBuilder b;
  SmallVector<SmallVector<OpOperand *>> uses;
  SmallVector<Value> extents;
  /// How many blocks the GPU starts before this one.
  Value turn;
};

} // namespace

Renumbering::Renumbering(KernelOp kernel, unsigned rank)
    : kernel(kernel), b(kernel) {
  SmallVector<OpFoldResult> grid = kernel.getExtents();
  grid.truncate(rank);
  IndexAnalysis analysis;
  BigInt blocks(1);
  for (OpFoldResult extent : grid)
    blocks *= analysis.getRange(analysis.getExpr(extent)).max;
  Type type = b.getIntegerType(blocks <= INT32_MAX ? 32 : 64);

  b.setInsertionPointToStart(kernel.getBody());
  for (auto [index, extent] : llvm::zip(kernel.getCoordinates(), grid)) {
    uses.push_back(llvm::to_vector(llvm::make_pointer_range(index.getUses())));
    extents.push_back(b.resize(extent, type));
  }
  for (unsigned dim : llvm::reverse(llvm::seq(rank))) {
    Value started = b.resize(kernel.getCoordinates()[dim], type);
    turn = turn ? b.add(b.mul(turn, extents[dim]), started) : started;
  }
  if (rank > 1)
    turn = b.named(turn, "turn");
}

/// The place across and along a grid of the block whose turn is `at`. A panel
/// is `panel` blocks across, apart from the last.
static std::pair<Value, Value> findInPanels(KernelBuilder &b, Value at,
                                            Value across, Value along,
                                            int64_t panel) {
  auto div = [&](Value x, Value y) { return b.binary<arith::DivUIOp>(x, y); };
  auto rem = [&](Value x, Value y) { return b.binary<arith::RemUIOp>(x, y); };
  if (std::optional<int64_t> rows = getConstantIntValue(across);
      rows && *rows <= panel)
    return {rem(at, across), div(at, across)};
  Value thickness = b.min(across, b.constant(across.getType(), panel));
  Value area = b.mul(thickness, along);
  Value first = b.named(b.mul(div(at, area), thickness), "panel_start");
  Value size = b.named(b.min(b.sub(across, first), thickness), "panel_size");
  Value place = b.named(rem(at, area), "in_panel");
  return {b.add(first, rem(place, size)), div(place, size)};
}

/// The two coordinates of the block whose turn is `at`, under `tile.panel`.
static std::array<Value, 2> locateInPanels(KernelBuilder &b, Value at,
                                           ArrayRef<Value> extents,
                                           int64_t panel) {
  unsigned dim = panel > 0 ? 1 : 0;
  std::array<Value, 2> place;
  std::tie(place[dim], place[1 - dim]) =
      findInPanels(b, at, extents[dim], extents[1 - dim], std::abs(panel));
  return place;
}

void Renumbering::replace(unsigned dim, Value ordered) {
  BlockArgument index = kernel.getCoordinates()[dim];
  Value replacement = b.resize(ordered, index.getType());
  if (replacement == index)
    return;
  replacement = b.named(replacement, getName(index));
  index.setLoc(withoutName(index.getLoc()));
  for (OpOperand *use : uses[dim])
    use->set(replacement);
}

void Renumbering::orderInPanels(int64_t panel) {
  std::array<Value, 2> place = locateInPanels(b, turn, extents, panel);
  for (unsigned dim : {0, 1})
    replace(dim, place[dim]);
}

/// Goes through the panels backwards, so that the launch ends with a whole one.
void Renumbering::startWithLongest(unsigned dim, Trend trend) {
  auto reverse = [&](Value index, Value count) {
    return b.sub(b.sub(count, b.number(1)), index);
  };
  SmallVector<unsigned> others;
  SmallVector<OpFoldResult> shape;
  Value rows = b.constant(turn.getType(), 1);
  for (unsigned other : llvm::reverse(llvm::seq<unsigned>(extents.size())))
    if (other != dim) {
      others.push_back(other);
      shape.push_back(extents[other]);
      rows = b.mul(rows, extents[other]);
    }
  Value left = b.named(reverse(turn, b.mul(rows, extents[dim])), "turns_left");
  auto [row, length] = findInPanels(b, left, rows, extents[dim], sortedRows);
  replace(dim, trend == Trend::Rises ? length : reverse(length, extents[dim]));
  if (!others.empty())
    for (auto [other, index] : llvm::zip(others, b.delinearize(row, shape)))
      replace(other, index);
}

/// How the trips of the kernel's loops of GEMMs change with `index`.
static Trend getTrendOfWork(KernelOp kernel, Value index) {
  Trends trends(index);
  Trend work = Trend::Flat;
  for (scf::ForOp loop : collect<scf::ForOp>(kernel))
    if (contains(loop, isTensorCoreOp))
      work = work + trends.get(loop.getUpperBound()) +
             -trends.get(loop.getLowerBound());
  return work;
}

/// Blocks that wait for each other may rely on the order in which they start.
static bool mayWaitForBlocks(KernelOp kernel) {
  return contains(kernel, llvm::IsaPred<scf::WhileOp>);
}

static void expand(LocateTileOp op) {
  KernelBuilder b(op);
  SmallVector<Value> extents =
      llvm::map_to_vector<6>(op.getExtents(), [&](Value extent) {
        return b.resize(extent, b.getI32Type());
      });
  SmallVector<Value> place;
  Value rest = op.getNumber();
  // Takes the next `count` points, or all that are left by the last dimension.
  auto take = [&](Value count, size_t dims) {
    if (place.size() + dims == extents.size())
      return rest;
    Value low = b.binary<arith::RemUIOp>(rest, count);
    rest = b.binary<arith::DivUIOp>(rest, count);
    return low;
  };
  if (op.getPanel() != 0)
    llvm::append_range(place,
                       locateInPanels(b, take(b.mul(extents[0], extents[1]), 2),
                                      extents, op.getPanel()));
  while (place.size() < extents.size())
    place.push_back(take(extents[place.size()], 1));
  op.replaceAllUsesWith(
      b.named(b.resize(place[op.getDim()], op.getType()), getName(op)));
  op.erase();
}

int32_t tile::getPanelHint(KernelOp kernel) {
  auto hint = kernel->getAttrOfType<IntegerAttr>(attr::panel);
  if (!hint || kernel.getCoordinates().size() < 2)
    return 0;
  return static_cast<int32_t>(std::clamp<int64_t>(
      hint.getValue().trySExtValue().value_or(0), -INT32_MAX, INT32_MAX));
}

bool tile::isLoopOverTiles(scf::ForOp loop) {
  return loop.getStep().getDefiningOp<ResidentBlockOp>();
}

void tile::orderBlocks(KernelOp kernel) {
  if (SmallVector<LocateTileOp> tiles = collect<LocateTileOp>(kernel);
      !tiles.empty()) {
    llvm::for_each(tiles, expand);
    eraseDeadOps(kernel);
  }
  // Foreign code may read the index that the hardware gives its block.
  if (contains(kernel, llvm::IsaPred<ResidentBlockOp, ExternOp>))
    return;
  if (int32_t panel = getPanelHint(kernel))
    return Renumbering(kernel, 2).orderInPanels(panel);
  if (mayWaitForBlocks(kernel))
    return;
  auto rank = static_cast<unsigned>(kernel.getCoordinates().size());
  for (auto [dim, index] : llvm::enumerate(kernel.getCoordinates()))
    if (Trend trend = getTrendOfWork(kernel, index);
        trend == Trend::Rises || trend == Trend::Falls)
      return Renumbering(kernel, rank).startWithLongest(dim, trend);
}
