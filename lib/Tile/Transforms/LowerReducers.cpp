//===- LowerReducers.cpp - Turn a reducer's updates into contributions ----===//
//
// Before:                               After:
//   tile.reducer add %total
//   tile.reducer_init %total              tile.fill %total, %zero
//   tile.parallel (%i) in (64)            tile.parallel (%i) in (64)
//     %old = tile.load %total[]             tile.accumulate add %x, %total[]
//     %new = arith.addf %old, %x
//     tile.store %new, %total[]
//   tile.reducer_finalize %total
//
// Runs before anything rewrites arithmetic or cuts a kernel in two, since a
// reducer's state follows the order of the text.
//
//===----------------------------------------------------------------------===//

#include "Contributions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERREDUCERS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// What the text so far has done to a reducer.
struct Reducer {
  enum class Phase : uint8_t {
    Reducing,
    Finalized,
    /// Finalized and then overwritten, which may start another reduction.
    Overwritten,
  };

  Combiner combiner;
  Type element;
  Phase phase = Phase::Reducing;
  /// Whether anything but a contribution may have given it values.
  bool isStarted = false;

  void overwrite() {
    isStarted = true;
    if (phase == Phase::Finalized)
      phase = Phase::Overwritten;
  }
};

class ReducerLowering {
public:
  /// May erase `op`.
  LogicalResult visit(Operation *op);

private:
  /// Null unless `region` is part of a reducer, with that reducer's type.
  Reducer *find(Value region);
  /// The same, with an error for null.
  Reducer *require(Value region, Operation *user);

  LogicalResult lower(ReducerOp op);
  LogicalResult lower(ReducerInitOp op);
  LogicalResult lower(ReducerUpdateOp op);
  LogicalResult lower(ReducerFinalizeOp op);
  LogicalResult lower(StoreOp op);
  /// For an op that is no update of a reducer, but may set one.
  void noteWrites(Operation *op);

  DenseMap<Value, Reducer> reducers;
};

} // namespace

Reducer *ReducerLowering::find(Value region) {
  auto found = reducers.find(getStorage(region));
  return found != reducers.end() &&
                 found->second.element == getElementTypeOrSelf(region)
             ? &found->second
             : nullptr;
}

Reducer *ReducerLowering::require(Value region, Operation *user) {
  Reducer *reducer = find(region);
  if (!reducer)
    emitError(user->getLoc())
        << "expects a buffer from T.alloc_reducer, but got "
        << describe(region, "another");
  return reducer;
}

/// Replaces `op`, which updates one element, with a contribution of `value`.
template <typename Op>
static LogicalResult contribute(Op op, Value value, const Reducer &reducer,
                                Issuer issuer) {
  // A tile that is read before it is written starts as zeros.
  if (!reducer.isStarted &&
      !llvm::is_contained({Combiner::Add, Combiner::Or, Combiner::Xor},
                          reducer.combiner))
    return emitError(op.getLoc())
           << "the reducer " << describe(op.getBuffer(), "here")
           << " has not been started; call T.reducer_init first";
  AccumulateOp contribution = KernelBuilder(op).accumulate(
      reducer.combiner, value, op.getBuffer(), op.getIndices());
  if (!op->template getParentOfType<ParallelOp>())
    contribution.setIssuer(issuer);
  op.erase();
  return success();
}

/// Whether iterations of the loops around `store` surely write one element.
static bool isSharedByIterations(StoreOp store) {
  DenseSet<Value> inputs;
  if (!walkInputs(store.getIndices(), [&](Value input) -> WalkResult {
        inputs.insert(input);
        Operation *op = input.getDefiningOp();
        return success(!op ||
                       (isPlainComputation(op) && !op->hasTrait<PerThread>()));
      }))
    return false;
  for (auto loop = store->getParentOfType<ParallelOp>(); loop;
       loop = loop->getParentOfType<ParallelOp>())
    for (auto [coordinate, extent] :
         llvm::zip(loop.getCoordinates(), loop.getStaticExtents()))
      if ((extent > 1 || ShapedType::isDynamic(extent)) &&
          !inputs.contains(coordinate))
        return true;
  return false;
}

/// Whether `store`, which is no contribution, was meant as one: iterations
/// share its element, and its loop has used the reducer before it.
static bool isMistakenUpdate(StoreOp store) {
  auto loop = store->getParentOfType<ParallelOp>();
  if (!loop)
    return false;
  SmallVector<Access> accesses = getAccesses(loop);
  const Access *first = llvm::find_if(accesses, [&](const Access &access) {
    return access.storage == getStorage(store.getBuffer());
  });
  return first->op != store && isSharedByIterations(store);
}

LogicalResult ReducerLowering::lower(StoreOp op) {
  Reducer *reducer = find(op.getBuffer());
  if (!reducer) {
    noteWrites(op);
    return success();
  }
  if (matchPattern(op.getValue(), m_Constant()))
    reducer->overwrite();
  // Every thread runs a store outside parallel loops, and a finished result
  // must change only once.
  bool isFinal = reducer->phase == Reducer::Phase::Finalized;
  if (!isFinal || op->getParentOfType<ParallelOp>())
    if (Value value = buildContribution(op, reducer->combiner))
      return contribute(op, value, *reducer,
                        reducer->phase == Reducer::Phase::Reducing
                            ? Issuer::DistinctThreads
                            : Issuer::ThreadOrBlock);
  if (!isFinal && isMistakenUpdate(op))
    return emitError(op.getLoc())
           << "iterations share this element of the reducer "
           << describe(op.getBuffer(), "here")
           << ", but the store is no plain '"
           << stringifyCombiner(reducer->combiner)
           << "' of it; use T.reducer_update(element, value)";
  reducer->isStarted = true;
  return success();
}

LogicalResult ReducerLowering::lower(ReducerOp op) {
  reducers.insert_or_assign(
      getStorage(op.getBuffer()),
      Reducer{op.getCombiner(), getElementTypeOrSelf(op.getBuffer())});
  op.erase();
  return success();
}

LogicalResult ReducerLowering::lower(ReducerInitOp op) {
  Reducer *reducer = require(op.getDest(), op);
  if (!reducer)
    return failure();
  reducer->phase = Reducer::Phase::Reducing;
  reducer->isStarted = true;
  KernelBuilder b(op);
  Value value = op.getValue();
  if (!value)
    value = b.identity(reducer->combiner, reducer->element);
  if (auto slice = op.getDest().getDefiningOp<SliceOp>();
      slice && slice.getDims().empty())
    b.store(value, slice.getSource(), slice.getOrigin());
  else
    FillOp::create(b, op.getDest(), value);
  op.erase();
  return success();
}

LogicalResult ReducerLowering::lower(ReducerUpdateOp op) {
  Reducer *reducer = require(op.getBuffer(), op);
  return reducer
             ? contribute(op, op.getValue(), *reducer, Issuer::DistinctThreads)
             : failure();
}

LogicalResult ReducerLowering::lower(ReducerFinalizeOp op) {
  Reducer *reducer = require(op.getBuffer(), op);
  if (!reducer)
    return failure();
  reducer->phase = Reducer::Phase::Finalized;
  op.erase();
  return success();
}

void ReducerLowering::noteWrites(Operation *op) {
  for (const Access &access : getAccesses(op)) {
    auto found = reducers.find(access.storage);
    if (!access.writes || found == reducers.end())
      continue;
    found->second.isStarted = true;
    if (isa<CopyOp, FillOp>(op))
      found->second.overwrite();
  }
}

LogicalResult ReducerLowering::visit(Operation *op) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<ReducerOp, ReducerInitOp, ReducerUpdateOp, ReducerFinalizeOp,
            StoreOp>([&](auto known) { return lower(known); })
      .Default([&](Operation *) {
        if (op->getNumRegions() == 0 && op->hasTrait<Collective>())
          noteWrites(op);
        return success();
      });
}

namespace {

struct LowerReducersPass : tile::impl::LowerReducersBase<LowerReducersPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (!contains(kernel, llvm::IsaPred<ReducerOp, ReducerInitOp,
                                          ReducerUpdateOp, ReducerFinalizeOp>))
        continue;
      ReducerLowering lowering;
      for (Operation *op : collect<Operation *>(kernel))
        if (failed(lowering.visit(op)))
          return signalPassFailure();
      eraseDeadOps(kernel);
    }
  }
};

} // namespace
