//===- LowerScans.cpp - Scan rows with shuffles ---------------------------===//
//
// Each warp takes whole rows of a shared tile, 32 elements at a time: five
// shuffles scan those, and one more carries its total to the next. A scan
// down columns, or of very many rows, is left for a thread per line.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Accumulators.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERSCANS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isWorthShuffles(ScanOp op, const Uniformity &uniformity) {
  auto type = cast<ShapedType>(op.getDest().getType());
  int64_t threads = op->getParentOfType<KernelOp>().getThreadCount();
  if (threads % warpSize != 0 || !type.hasStaticShape() ||
      !op.getSource().getType().hasStaticShape() ||
      type.getNumElements() == 0 || op->getParentOfType<ParallelOp>() ||
      uniformity.isPerThread(op) ||
      llvm::any_of(op->getOperands(), [](Value region) {
        return getScope(region) == Scope::Local;
      }))
    return false;
  int64_t length = type.getDimSize(op.getDim());
  return length >= warpSize / 2 && type.getNumElements() / length < threads &&
         ArrayRef(type.getShape()).drop_front(op.getDim() + 1) ==
             ArrayRef(
                 SmallVector<int64_t>(type.getRank() - op.getDim() - 1, 1));
}

static Value scanLanes(KernelBuilder &b, ScanOp op, Type element, Value value,
                       Value lane) {
  for (int64_t distance = 1; distance < warpSize; distance *= 2) {
    Value below = ShuffleOp::create(b, ShuffleKind::Up, value, b.i32(distance),
                                    warpSize, b.i32(-1));
    value = b.select(b.less(lane, b.number(distance)), value,
                     b.combine(op.getCombiner(), element, below, value));
  }
  return value;
}

static void scanRow(KernelBuilder &b, ScanOp op, Type element, Value input,
                    Value tile, ValueRange row) {
  auto type = cast<MemRefType>(tile.getType());
  int64_t length = type.getDimSize(op.getDim());
  Value lane = row[op.getDim()];
  Value identity = b.identity(op.getCombiner(), element);
  Value carry = b.alloc({}, element, Scope::Local, "carry");
  b.store(identity, carry);
  b.loop(b.number(0), b.number(llvm::divideCeilSigned(length, warpSize)),
         "group", [&](Value group) {
           Value step = b.add(b.mul(group, b.number(warpSize)), lane);
           Value inside = b.less(step, b.number(length));
           SmallVector<Value> at(row);
           at[op.getDim()] =
               op.getReverse() ? b.sub(b.number(length - 1), step) : step;
           // A lane past the end only passes values to others past the end.
           Value value =
               guard(b.load(input, at).getDefiningOp(), inside)->getResult(0);
           value = b.convert(value, getElementTypeOrSelf(input), element);
           value = scanLanes(b, op, element, value, lane);
           value = b.combine(op.getCombiner(), element, b.load(carry), value);
           b.when(inside, [&] {
             b.store(b.convert(value, element, type.getElementType()), tile,
                     at);
           });
           b.store(ShuffleOp::create(b, ShuffleKind::Index, value,
                                     b.i32(warpSize - 1), warpSize, b.i32(-1)),
                   carry);
         });
}

static bool isSharedTile(Value region) {
  return isa<MemRefType>(region.getType()) && getScope(region) == Scope::Shared;
}

static void lower(ScanOp op) {
  KernelBuilder b(op);
  auto type = cast<ShapedType>(op.getDest().getType());
  Value tile = op.getDest();
  if (!isSharedTile(tile) || (op.getSource() != tile &&
                              getStorage(op.getSource()) == getStorage(tile)))
    tile = b.alloc(type.getShape(), type.getElementType(), Scope::Shared,
                   "scanned");
  // Elements pass through the result's type only if they are combined in it.
  Type own = getElementTypeOrSelf(op.getSource());
  Type element =
      getAccumulatorType(op.getCombiner(), own, type.getElementType());
  Value input = tile;
  if (!llvm::is_contained({own, element}, type.getElementType()))
    input = isSharedTile(op.getSource())
                ? op.getSource()
                : b.alloc(type.getShape(), own, Scope::Shared, "terms");
  if (op.getSource() != input)
    CopyOp::create(b, op.getSource(), input, CombinerAttr());

  SmallVector<OpFoldResult> extents = getSizes(tile);
  extents[op.getDim()] = b.number(warpSize);
  ParallelOp rows = b.parallel(extents, [&](ValueRange row) {
    Value(row[op.getDim()]).setLoc(withName(b.getLoc(), "lane"));
    scanRow(b, op, element, input, tile, row);
  });
  setLayout(rows, Layout(Digit{warpSize, static_cast<int>(op.getDim()), 1}));
  if (op.getDest() != tile)
    CopyOp::create(b, tile, op.getDest(), CombinerAttr());
  op.erase();
}

namespace {

struct LowerScansPass : tile::impl::LowerScansBase<LowerScansPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      SmallVector<ScanOp> scans = collect<ScanOp>(kernel);
      if (scans.empty())
        continue;
      Uniformity uniformity(kernel);
      llvm::erase_if(
          scans, [&](ScanOp op) { return !isWorthShuffles(op, uniformity); });
      llvm::for_each(scans, lower);
    }
  }
};

} // namespace
