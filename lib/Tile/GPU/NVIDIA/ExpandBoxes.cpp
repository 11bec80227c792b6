//===- ExpandBoxes.cpp - One instruction for each box of a bulk copy ------===//
//
// Before, for a tile of 64 by 128 halves, which is two panels:
//   bulk_load %B[%top, %left] to %b on %full[%i]
// After:
//   %map = tensor_map %B box [64, 64] swizzle(128)
//   for panel in [0, 2)
//     load_box %map[%top, %left + panel * 64] to %b[panel * 4096] on %full[%i]
//
// Of a multicast load, each block of the cluster issues half.
//
// Runs after every pass that looks at which tiles and tensors an op touches,
// since a slice says that better than a map and an offset do.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "NVIDIA/BulkCopies.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/NVIDIA/IR/TensorMapLimits.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Roles.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Addressing.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDBOXES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// `index` in 32 bits. One that does not fit is outside the tensor, whose sizes
/// do fit, and so is a whole box from the most negative number on. An index
/// that wraps later, as a box's offset is added, becomes negative too.
static Value buildCoordinate(KernelBuilder &b, Value index) {
  Type i32 = b.getI32Type();
  Value narrow = b.resize(index, i32);
  IndexAnalysis analysis;
  if (narrow == index ||
      analysis.fits(analysis.getExpr(index), i32, b.getInsertionBlock()))
    return narrow;
  return b.select(b.equal(narrow, index), narrow, b.i32(INT32_MIN));
}

/// A store faults at a negative coordinate. Its slice never starts before the
/// tensor in a dimension that it runs along, so such a box is wholly outside:
/// it has one index in that dimension, or its coordinate has wrapped. Null if
/// there can be none.
static Value buildAreNonNegative(KernelBuilder &b, ValueRange coordinates) {
  IndexAnalysis analysis;
  Value all;
  for (Value coordinate : coordinates)
    if (!analysis.isNonNegative(analysis.getExpr(coordinate),
                                b.getInsertionBlock()))
      all = b.both(all, b.compare(KernelBuilder::Predicate::sge, coordinate,
                                  b.number(0)));
  return all;
}

/// Calls `body` with the first element of each box in the part of a region that
/// has this `shape` and `start`.
static void forEachBox(KernelBuilder &b, ArrayRef<int64_t> shape,
                       ArrayRef<int64_t> box, ArrayRef<Value> start,
                       SmallVector<Value> &at, function_ref<void()> body) {
  size_t dim = at.size();
  if (dim == shape.size())
    return body();
  unrolled(b, shape[dim] / box[dim], dim + 1 == shape.size() ? "panel" : "box",
           [&](Value number) {
             at.push_back(b.add(start[dim], b.mul(number, b.number(box[dim]))));
             forEachBox(b, shape, box, start, at, body);
             at.pop_back();
           });
}

static LogicalResult expand(Operation *op, Value slice, Value region) {
  Value tile = getStorage(region);
  SwizzleAttr swizzle = getSwizzle(tile.getType());
  std::optional<SmallVector<int64_t>> box = findBox(region, swizzle);
  if (!box)
    return op->emitOpError("expects a tile that divides into boxes, as "
                           "--tile-gpu-choose-swizzles leaves it");

  KernelBuilder b(op);
  SmallVector<int64_t> shape(cast<ShapedType>(region.getType()).getShape());
  // Where this block's part of the region starts.
  SmallVector<Value> start(shape.size(), b.i32(0));
  if (auto load = dyn_cast<BulkLoadOp>(op); load && load.getMulticast()) {
    std::optional<Half> half = findHalf(region);
    if (!half)
      return op->emitOpError("expects a tile that halves into equal boxes");
    box = half->box;
    shape[half->dim] /= clusterSize;
    start[half->dim] =
        b.mul(b.named(ClusterRankOp::create(b, clusterSize), "rank"),
              b.number(shape[half->dim]));
  }
  auto [tensor, origin] =
      locate(b, slice, SmallVector<Value>(box->size(), b.i32(0)));
  if (origin.size() > tensor_map::maxRank || !hasContiguousRows(slice))
    return op->emitOpError("expects contiguous rows of a tensor with at most ")
           << tensor_map::maxRank << " dimensions";
  for (Value &index : origin)
    index = buildCoordinate(b, index);
  SmallVector<int64_t> dims =
      llvm::to_vector(llvm::seq(static_cast<int64_t>(box->size())));
  if (auto window = slice.getDefiningOp<SliceOp>())
    dims.assign(window.getDims().begin(), window.getDims().end());
  SmallVector<int64_t> extents(origin.size(), 1);
  for (auto [dim, extent] : llvm::zip_equal(dims, *box))
    extents[dim] = extent;
  int64_t phases = swizzle ? swizzle.getPhases() : 1;
  Value map = b.named(
      TensorMapOp::create(b, b.getType<TensorMapType>(), tensor, extents,
                          phases == 1 ? 0 : phases * widestAccess),
      describe(getStorage(tensor), "tensor") + "_map");

  SmallVector<Value> at;
  forEachBox(b, shape, *box, start, at, [&, &origin = origin] {
    SmallVector<Value> coordinates(origin);
    for (auto [dim, step] : llvm::zip_equal(dims, at))
      coordinates[dim] = b.add(coordinates[dim], step);
    Value offset = buildBoxOffset(b, region, at);
    if (auto load = dyn_cast<BulkLoadOp>(op))
      LoadBoxOp::create(b, map, coordinates, tile, offset, load.getBarriers(),
                        load.getIndex(), load.getEvictAttr(),
                        load.getMulticast());
    else
      b.when(buildAreNonNegative(b, coordinates), [&] {
        StoreBoxOp::create(b, tile, offset, map, coordinates,
                           cast<BulkStoreOp>(op).getEvictAttr());
      });
  });
  op->erase();
  return success();
}

namespace {

struct ExpandBoxesPass : tile::impl::ExpandBoxesBase<ExpandBoxesPass> {
  void runOnOperation() override {
    TargetAttr target = TargetAttr::lookup(getOperation());
    if (!target.hasFeature(feature::tma) &&
        !target.hasFeature(feature::tmaStore))
      return;
    for (BulkLoadOp load : collect<BulkLoadOp>(getOperation()))
      if (failed(expand(load, load.getSource(), load.getDest())))
        return signalPassFailure();
    for (BulkStoreOp store : collect<BulkStoreOp>(getOperation()))
      if (failed(expand(store, store.getDest(), store.getSource())))
        return signalPassFailure();
    for (SliceOp slice : collect<SliceOp>(getOperation()))
      if (slice->use_empty())
        slice.erase();
  }
};

} // namespace
