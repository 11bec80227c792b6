//===- Batches.cpp - Run a parallel loop a part at a time -----------------===//

#include "Distribute/Batches.h"
#include "Layout/FragmentUse.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/Utils/KernelBuilder.h"

using namespace mlir;
using namespace mlir::tile;

/// Batches that index a fragment are unrolled.
constexpr int64_t maxUnrolledBatches = 32;

bool tile::canCutIntoBatches(ParallelOp loop, ArrayRef<int64_t> bounds,
                             ArrayRef<int64_t> batch) {
  SmallVector<Access> uses =
      llvm::filter_to_vector(getAccesses(loop), isFragment);
  if (uses.empty() || bounds == batch)
    return true;
  return llvm::none_of(uses, std::mem_fn(&Access::isAtomic)) &&
         llvm::all_of(llvm::zip(loop.getStaticExtents(), batch), [](auto dim) {
           auto [extent, size] = dim;
           return ShapedType::isStatic(extent) &&
                  extent <= size * maxUnrolledBatches;
         });
}

ParallelOp tile::cutIntoBatches(ParallelOp loop, ArrayRef<int64_t> bounds,
                                ArrayRef<int64_t> batch) {
  if (bounds == batch)
    return loop;
  KernelBuilder b(loop);
  SmallVector<OpFoldResult> extents = loop.getExtents();
  SmallVector<Value> starts;
  for (auto [coordinate, extent, bound, size] :
       llvm::zip(loop.getCoordinates(), extents, bounds, batch)) {
    Value &start = starts.emplace_back(b.constant(coordinate.getType(), 0));
    if (bound == size)
      continue;
    scf::ForOp batches =
        b.loop(start, b.ceilDiv(extent, b.number(size)),
               describe(coordinate, "i") + "_batch", [](Value) {});
    b.setInsertionPointToStart(batches.getBody());
    start = b.mul(batches.getInductionVar(), b.number(size));
    std::optional<int64_t> whole = getConstantIntValue(extent);
    extent = whole && *whole % size == 0
                 ? b.number(size)
                 : b.min(b.sub(extent, start), b.number(size));
  }
  ParallelOp part = b.parallel(extents, [&](ValueRange at) {
    for (auto [coordinate, start, offset] :
         llvm::zip(loop.getCoordinates(), starts, at)) {
      Value(offset).setLoc(coordinate.getLoc());
      coordinate.replaceAllUsesWith(
          b.resize(b.add(start, offset), coordinate.getType()));
    }
    b.take(loop.getBody());
  });
  setLayout(part, getLayout(loop));
  loop.erase();
  return part;
}

BatchIndex tile::splitBatchIndex(Value index, int64_t span) {
  auto sum = index.getDefiningOp<arith::AddIOp>();
  auto start = sum ? sum.getLhs().getDefiningOp<arith::MulIOp>() : nullptr;
  int64_t size = start ? getConstantIntValue(start.getRhs()).value_or(0) : 0;
  if (size <= 0 || size % span != 0 ||
      !scf::getForInductionVarOwner(start.getLhs()) ||
      start.getLhs()
          .getParentBlock()
          ->getParentOp()
          ->getParentOfType<ParallelOp>())
    return {index, {}};
  return {sum.getRhs(), start.getLhs(), size};
}
