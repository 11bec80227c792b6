//===- ExpandCollectives.cpp - Write tile ops as loops --------------------===//
//
// Before:
//   tile.fill %a, %zero : memref<32x64xf32>
// After:
//   tile.parallel (%i, %j) in (32, 64) { tile.store %zero, %a[%i, %j] }
//
// Runs after --tile-resolve-signature, which gives dynamic tensors their sizes.
//
//===----------------------------------------------------------------------===//

#include "Expander.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Accumulators.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Gemms.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDCOLLECTIVES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static ShapedType getShapedType(Value region) {
  return cast<ShapedType>(region.getType());
}

void Expander::forEach(ArrayRef<OpFoldResult> extents,
                       function_ref<void(ValueRange)> body) {
  if (isPerThread && extents.empty())
    return body({});
  ParallelOp loop = b.forEach(extents, body);
  if (isPerThread)
    serialize(loop);
}

void Expander::guardAccesses() {
  for (auto [op, isInside] : sliceChecks)
    guard(op, isInside);
  for (AccessOpInterface op : tileAccesses) {
    IndexAnalysis analysis;
    if (SmallVector<Value> checks = buildBoundsChecks(analysis, op);
        !checks.empty())
      guardAccess(op, checks);
  }
}

Value Expander::allocLike(Value region, Type element) {
  StringRef name = getName(getStorage(region));
  return b.alloc(getShapedType(region).getShape(), element,
                 isPerThread ? Scope::Local : Scope::Fragment,
                 name + (name.empty() ? "staged" : "_staged"));
}

void Expander::fill(Value dest, Value value) {
  forEach(getSizes(dest),
          [&](ValueRange at) { access<StoreOp>(dest, at, value); });
}

bool Expander::isInsideTile(Value region) {
  if (getScope(region) == Scope::Global)
    return false;
  auto slice = region.getDefiningOp<SliceOp>();
  if (!slice)
    return true;
  IndexAnalysis analysis;
  SmallVector<int64_t> spans(slice.getOrigin().size(), 1);
  for (auto [dim, span] :
       llvm::zip(slice.getDims(), getShapedType(region).getShape()))
    spans[dim] = span;
  return llvm::all_of(
      llvm::zip(slice.getOrigin(), spans,
                slice.getSource().getType().getShape()),
      [&](const auto &entry) {
        auto [origin, span, size] = entry;
        LinearExpr start = analysis.getExpr(origin);
        return analysis.isNonNegative(start, slice->getBlock()) &&
               analysis.isNonNegative(LinearExpr(size - span) - start,
                                      slice->getBlock());
      });
}

/// The plain loops, for one thread's GEMM.
void Expander::multiply(GemmOp op) {
  Type result = getElementTypeOrSelf(op.getC());
  Type element = getAccumulatorType(Combiner::Add,
                                    getElementTypeOrSelf(op.getA()), result);
  forEach(getSizes(op.getC()), [&](ValueRange at) {
    Value total = op.getC();
    ValueRange place = at;
    if (element != result) {
      total = b.alloc({}, element, Scope::Local, "total");
      place = {};
      b.store(load(op.getC(), at, element), total);
    }
    b.loop(b.number(0), b.number(op.getK()), "k", [&](Value k) {
      auto operand = [&](Value matrix, Value row, Value column,
                         bool transpose) {
        return transpose ? load(matrix, {column, row}, element)
                         : load(matrix, {row, column}, element);
      };
      Value lhs = operand(op.getA(), at[0], k, op.getTransposeA());
      Value rhs = operand(op.getB(), k, at[1], op.getTransposeB());
      Value product = b.product(lhs, rhs);
      Value sum = b.combine(Combiner::Add, element, load(total, place, element),
                            product);
      access<StoreOp>(total, place, sum);
    });
    if (element != result)
      access<StoreOp>(op.getC(), at, load(total, place, result));
  });
}

void Expander::expand(GemmOp op) {
  Value c = op.getC();
  bool isSerial = isPerThread || op->getParentOfType<ParallelOp>();
  bool stagesC = !isInsideTile(c) || !hasContiguousRows(c);
  // C is zeroed before A and B are read, which shows if it shares their
  // storage. It is also zeroed before it is copied to a tile, since it may be
  // unset.
  if (isSerial || mayAlias(getStorage(op.getA()), getStorage(c)) ||
      mayAlias(getStorage(op.getB()), getStorage(c)) ||
      (stagesC && !op.alwaysClears())) {
    whenClearing(b, op,
                 [&] { fill(c, b.constant(getValueType(c.getType()), 0)); });
    op.getClearAccumMutable().clear();
  }
  if (isSerial)
    return multiply(op);
  auto stage = [&](Value region, bool isNeeded) {
    if (!isNeeded && isInsideTile(region))
      return region;
    Value tile = allocLike(region, getElementTypeOrSelf(region));
    if (region != c || !op.alwaysClears())
      copy(region, tile);
    return tile;
  };
  IRMapping staged;
  for (Value operand : {op.getA(), op.getB()})
    if (!staged.contains(operand))
      staged.map(operand, stage(operand, getStorage(operand) == getStorage(c)));
  Value accumulator = stage(c, stagesC);
  cast<GemmOp>(b.clone(*op, staged)).getCMutable().assign(accumulator);
  if (accumulator != c)
    copy(accumulator, c);
}

/// Where threads may disagree on `clear_accum`, makes it a branch around a
/// fill. The GEMM then depends on no thread, and can use tensor cores.
static void splitVaryingClears(KernelOp kernel) {
  SmallVector<GemmOp> gemms = collect<GemmOp>(kernel);
  llvm::erase_if(gemms,
                 [](GemmOp op) { return !op.mayClear() || op.alwaysClears(); });
  if (gemms.empty())
    return;
  Uniformity uniformity(kernel);
  for (GemmOp op : gemms) {
    if (!uniformity.isVarying(op.getClearAccum()))
      continue;
    KernelBuilder b(op);
    whenClearing(b, op, [&] {
      FillOp::create(b, op.getC(),
                     b.constant(getValueType(op.getC().getType()), 0));
    });
    op.getClearAccumMutable().clear();
  }
}

namespace {

struct ExpandCollectivesPass
    : tile::impl::ExpandCollectivesBase<ExpandCollectivesPass> {
  void runOnOperation() override {
    if (contains(getOperation(), [](Operation *op) {
          return isa<CopyOp, FillOp, ReduceOp, ScanOp, GemmOp>(op) &&
                 failed(requireShapes(op));
        }))
      return signalPassFailure();
    llvm::for_each(collect<KernelOp>(getOperation()), splitVaryingClears);
    getOperation().walk([&](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case<CopyOp, FillOp, ReduceOp, ScanOp, GemmOp>([&](auto collective) {
            Expander expander(collective);
            expander.expand(collective);
            expander.guardAccesses();
            collective.erase();
            if (expander.hasFailed)
              signalPassFailure();
          });
    });
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      eraseDeadOps(kernel);
  }
};

} // namespace
