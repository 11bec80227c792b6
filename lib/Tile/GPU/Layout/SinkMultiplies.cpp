//===- SinkMultiplies.cpp - Multiply in the loop that sums ----------------===//
//
// Before:
//   tile.parallel (%i, %j)  squares[i, j] = x[i, j] * x[i, j]
//   tile.parallel (%i, %j)  total[i] += squares[i, j]
// After:
//   tile.parallel (%i, %j)  total[i] += x[i, j] * x[i, j]
//
// The multiplication and the addition then become one fused multiply-add. Runs
// after --tile-gpu-assign-layouts, and only between loops of one layout, so
// that the operands are already in the right thread's registers.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "Preconditions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Recompute.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SINKMULTIPLIES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The loop in which `access` touches every iteration's own element, or null.
static ParallelOp getCoveringLoop(AccessOpInterface access) {
  auto loop = dyn_cast<ParallelOp>(access->getParentOp());
  ArrayRef<int64_t> shape =
      cast<ShapedType>(access.getBuffer().getType()).getShape();
  bool covers =
      loop && getLayout(loop) && loop.getStaticExtents() == shape &&
      llvm::all_of(llvm::zip(access.getIndices(), loop.getCoordinates(), shape),
                   [](auto dim) {
                     auto [index, coordinate, extent] = dim;
                     return index == coordinate ||
                            (extent == 1 && isZeroInteger(index));
                   });
  return covers ? loop : ParallelOp();
}

static bool isOnlySummed(LoadOp load) {
  if (!load->hasOneUse())
    return false;
  auto update = dyn_cast<AccumulateOp>(*load->user_begin());
  return update ? update.getCombiner() == Combiner::Add &&
                      getScope(update.getBuffer()) == Scope::Fragment
                : isa<arith::AddFOp, arith::SubFOp>(*load->user_begin());
}

/// The one load that sees what `store` writes, if it is summed in a later loop
/// of the same layout.
static LoadOp findSummedLoad(StoreOp store, ParallelOp loop) {
  Operation *fragment = store.getBuffer().getDefiningOp();
  // In any other block, a later trip might read the fragment.
  if (fragment->getBlock() != loop->getBlock())
    return {};
  SmallVector<Operation *> later =
      llvm::filter_to_vector(fragment->getUsers(), [&](Operation *user) {
        Operation *outer = loop->getBlock()->findAncestorOpInBlock(*user);
        return outer == loop ? store->isBeforeInBlock(
                                   loop.getBody()->findAncestorOpInBlock(*user))
                             : loop->isBeforeInBlock(outer);
      });
  auto load = later.size() == 1 ? dyn_cast<LoadOp>(later[0]) : LoadOp();
  ParallelOp consumer = load ? getCoveringLoop(load) : ParallelOp();
  bool fits = consumer && consumer != loop &&
              consumer->getBlock() == loop->getBlock() &&
              getLayout(consumer) == getLayout(loop) && isOnlySummed(load);
  return fits ? load : LoadOp();
}

/// Whether `operand` has the same value in `consumer` as in the loop of
/// `store`, once that store is gone.
static bool canRepeatOperand(Value operand, StoreOp store,
                             ParallelOp consumer) {
  Operation *loop = store->getParentOp();
  if (auto wider = operand.getDefiningOp<arith::ExtFOp>())
    operand = wider.getIn();
  if (isDefinedOutside(operand, loop))
    return true;
  auto load = operand.getDefiningOp<LoadOp>();
  if (!load || getScope(load.getBuffer()) != Scope::Fragment ||
      !llvm::all_of(load.getIndices(),
                    [&](Value index) { return canRecompute(index, loop); }))
    return false;
  auto overwrites = [&](Operation &op) {
    return &op != store && mayConflict(getAccesses(load), getAccesses(&op));
  };
  return llvm::none_of(
             llvm::make_range(load->getIterator(), load->getBlock()->end()),
             overwrites) &&
         llvm::none_of(llvm::make_range(std::next(loop->getIterator()),
                                        std::next(consumer->getIterator())),
                       overwrites);
}

static void sinkMultiply(StoreOp store) {
  auto multiply = store.getValue().getDefiningOp<arith::MulFOp>();
  if (!multiply || !multiply->hasOneUse() ||
      !isa<Float32Type, Float64Type>(multiply.getType()) ||
      getScope(store.getBuffer()) != Scope::Fragment)
    return;
  ParallelOp loop = getCoveringLoop(store);
  LoadOp load = loop ? findSummedLoad(store, loop) : LoadOp();
  if (!load)
    return;
  ParallelOp consumer = getCoveringLoop(load);
  if (!llvm::all_of(multiply->getOperands(), [&](Value operand) {
        return canRepeatOperand(operand, store, consumer);
      }))
    return;
  KernelBuilder b(load);
  IRMapping mapping;
  for (auto [from, to] :
       llvm::zip(loop.getCoordinates(), consumer.getCoordinates()))
    mapping.map(from, b.resize(to, from.getType()));
  load.replaceAllUsesWith(recompute(b, multiply, loop, mapping));
  load.erase();
  store.erase();
}

namespace {

struct SinkMultipliesPass : tile::impl::SinkMultipliesBase<SinkMultipliesPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireLayouts(kernel)))
        return signalPassFailure();
      llvm::for_each(collect<StoreOp>(kernel), sinkMultiply);
      eraseDeadOps(kernel);
    }
  }
};

} // namespace
