//===- DynamicTiles.cpp - Room for shared tiles of run-time shape ---------===//

#include "Tile/Utils/DynamicTiles.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Recompute.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<ViewOp> tile::getDynamicTiles(KernelOp kernel) {
  return llvm::filter_to_vector(collect<ViewOp>(kernel), [](ViewOp view) {
    auto room = view.getSource().getDefiningOp<AllocOp>();
    return room && !view.getType().hasStaticShape();
  });
}

std::optional<int64_t> tile::findLargestBytes(ViewOp tile, int64_t limit) {
  IndexAnalysis analysis;
  BigInt bytes(getElementBytes(tile.getType()));
  for (OpFoldResult size : getSizes(tile))
    bytes *= std::max(analysis.getRange(analysis.getExpr(size)).max, BigInt(1));
  if (bytes > limit)
    return std::nullopt;
  return static_cast<int64_t>(bytes);
}

/// Has the host entry check that `tile` has at most `most` elements.
static LogicalResult requireAtMost(ViewOp tile, int64_t most) {
  auto kernel = tile->getParentOfType<KernelOp>();
  std::string name = describe(tile, "a shared tile");
  if (!llvm::all_of(tile.getSizes(),
                    [&](Value size) { return isInvariant(size, kernel); }))
    return emitError(tile.getLoc())
           << "the shape of " << name
           << " must follow from the program's parameters, or have a bound "
              "that fits shared memory, as from T.min";
  KernelBuilder b(kernel);
  IRMapping outside;
  Value count = b.i64(1);
  for (OpFoldResult size : getSizes(tile)) {
    if (auto value = dyn_cast<Value>(size))
      size = recompute(b, value, kernel, outside);
    // Clamping each factor and each product keeps the count from wrapping.
    Value factor = b.min(b.max(size, b.number(0)), b.number(most + 1));
    count = b.min(b.mul(count, factor), b.number(most + 1));
  }
  AssumeOp::create(
      b, b.less(count, b.number(most + 1)),
      llvm::formatv("{0} is too large for shared memory, which has room for "
                    "{1} of its elements",
                    name, most)
          .str());
  return success();
}

LogicalResult tile::reserveRoom(ViewOp tile, int64_t limit) {
  std::optional<int64_t> largest = findLargestBytes(tile, limit);
  int64_t most = std::max<int64_t>(
      largest.value_or(limit) / getElementBytes(tile.getType()), 1);
  TypedValue<MemRefType> room = tile.getSource();
  room.setType(cast<MemRefType>(room.getType().clone(ArrayRef(most))));
  return largest ? success() : requireAtMost(tile, most);
}
