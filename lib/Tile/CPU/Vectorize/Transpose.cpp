//===- Transpose.cpp - Transpose squares in registers ---------------------===//
//
// A loop that only moves elements, reading along one dimension and writing
// along the other, would gather or scatter whichever went into lanes. Instead
// it reads a square a row at a time, interleaves the rows until they are
// columns, and writes those.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Lanes.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Recompute.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TRANSPOSE
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// x86 shuffles are cheapest within groups of this many bytes.
constexpr int64_t groupBytes = 16;

/// Transposes a square, given as rows. Each round pairs vectors `distance`
/// apart: first interleaving within groups, then exchanging whole groups.
static void transposeSquare(KernelBuilder &b, MutableArrayRef<Value> rows) {
  auto side = static_cast<int64_t>(rows.size());
  int64_t group =
      std::min<int64_t>(side, groupBytes / getElementBytes(rows[0].getType()));
  auto round = [&](int64_t distance,
                   function_ref<int64_t(int64_t, int64_t)> pick) {
    for (int64_t row = 0; row < side; ++row) {
      if (row & distance)
        continue;
      Value pair[] = {rows[row], rows[row + distance]};
      for (int64_t half : {0, 1})
        rows[row + half * distance] = vector::ShuffleOp::create(
            b, pair[0], pair[1],
            llvm::map_to_vector(llvm::seq(side), [&](int64_t lane) {
              return pick(lane, half);
            }));
    }
  };
  for (int64_t distance = group / 2; distance >= 1; distance /= 2)
    round(distance, [&](int64_t lane, int64_t half) {
      return lane / group * group + half * group / 2 + lane % group / 2 +
             lane % 2 * side;
    });
  for (int64_t distance = group; distance < side; distance *= 2)
    round(distance, [&](int64_t lane, int64_t half) {
      return (lane & ~distance) + half * distance +
             (lane & distance ? side : 0);
    });
}

static void transposeLoop(ParallelOp loop) {
  SmallVector<Access> accesses = getAccesses(loop);
  ArrayRef<int64_t> extents = loop.getStaticExtents();
  if (extents.size() != 2 || ShapedType::isDynamicShape(extents) ||
      accesses.size() != 2)
    return;
  auto load = dyn_cast<LoadOp>(accesses[0].op);
  auto store = dyn_cast<StoreOp>(accesses[1].op);
  auto isPlain = [&](const Access &access) {
    AccessOpInterface op = access.getElement();
    return op->getParentOp() == loop &&
           isDefinedOutside(op.getBuffer(), loop) &&
           (op.getInBounds() || getScope(access.storage) != Scope::Global) &&
           llvm::all_of(op.getIndices(),
                        [&](Value i) { return canRecompute(i, loop); });
  };
  if (!load || !store || store.getValue() != load ||
      load.getType().isInteger(1) || !llvm::all_of(accesses, isPlain) ||
      contains(loop, llvm::IsaPred<PrefetchOp>))
    return;

  int64_t side = std::min(8U, TargetAttr::lookup(loop).getVectorBytes() /
                                  getElementBytes(load.getType()));
  while (extents[0] % side != 0 || extents[1] % side != 0)
    side /= 2;
  auto isAlong = [&](AccessOpInterface op, unsigned dim) {
    return Lanes(loop.getCoordinates()[dim], side).getPattern(op) ==
           LanePattern::Contiguous;
  };
  unsigned readDim = isAlong(load, 1) ? 1 : 0;
  if (side < 2 || !isAlong(load, readDim) || isAlong(store, readDim) ||
      !isAlong(store, 1 - readDim))
    return;

  KernelBuilder b(loop);
  auto getOffset = [&](AccessOpInterface op, Value i, Value j, unsigned dim,
                       int64_t step) {
    SmallVector<Value> corner{b.mul(i, b.number(side)),
                              b.mul(j, b.number(side))};
    corner[dim] = b.add(corner[dim], b.number(step));
    IRMapping at;
    for (auto [coordinate, value] : llvm::zip(loop.getCoordinates(), corner))
      at.map(coordinate, b.resize(value, coordinate.getType()));
    return buildOffset(b, op.getBuffer(),
                       recomputeAll(b, op.getIndices(), loop, at));
  };
  b.loop(b.number(0), b.number(extents[0] / side), "i", [&](Value i) {
    b.loop(b.number(0), b.number(extents[1] / side), "j", [&](Value j) {
      SmallVector<Value> square;
      for (int64_t row = 0; row < side; ++row)
        square.push_back(buildRead(b, load.getBuffer(),
                                   getOffset(load, i, j, 1 - readDim, row),
                                   side));
      transposeSquare(b, square);
      for (int64_t column = 0; column < side; ++column)
        buildWrite(b, square[column], store.getBuffer(),
                   getOffset(store, i, j, readDim, column));
    });
  });
  loop.erase();
}

namespace {

struct TransposePass : tile::impl::TransposeBase<TransposePass> {
  void runOnOperation() override {
    llvm::for_each(collect<ParallelOp>(getOperation()), transposeLoop);
  }
};

} // namespace
