//===- SplitKernels.cpp - Cut kernels at their grid barriers --------------===//
//
// Before: one launch, whose blocks wait for each other.
//   tile.kernel { tile.fill %a; tile.grid_barrier; tile.copy %a to %B }
// After: two launches, and workspace for what each block carries across.
//   tile.kernel { tile.fill %a; tile.copy %a to %kept[%bx] }
//   tile.kernel { tile.copy %kept[%bx] to %a; tile.copy %a to %B }
//
// A loop of constant length around a barrier is unrolled first. Inside any
// other loop or branch, the blocks wait on a counter instead.
//
//===----------------------------------------------------------------------===//

#include "GridCounter.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Programs.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SPLITKERNELS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Unrolling stops short of giving a kernel more grid barriers than this.
constexpr size_t maxGridBarriers = 64;

namespace {

class Splitter {
public:
  Splitter(KernelOp kernel, GridBarrierOp barrier)
      : first(kernel), uniformity(kernel), before(barrier), after(barrier),
        barrier(barrier) {}

  LogicalResult run();

private:
  /// The value in the second kernel that stands for one of the first.
  Value carry(Value value);
  Value carryTile(Value alloc);
  Value carryScalar(Value value);
  /// Room for `shape` elements for each block, or for each of its threads.
  Value addWorkspace(Value value, ArrayRef<int64_t> shape, Type element,
                     bool perThread);
  SmallVector<Value> getOwner(KernelBuilder &b, KernelOp kernel,
                              bool perThread);

  KernelOp first;
  KernelOp second;
  Uniformity uniformity;
  KernelBuilder before;
  KernelBuilder after;
  GridBarrierOp barrier;
  IRMapping carried;
  bool hasFailed = false;
};

} // namespace

Value Splitter::addWorkspace(Value value, ArrayRef<int64_t> shape, Type element,
                             bool perThread) {
  KernelBuilder b(first);
  SmallVector<int64_t> whole;
  for (int64_t extent : first.getStaticExtents())
    whole.push_back(
        ShapedType::isDynamic(extent) ? extent : std::max<int64_t>(extent, 0));
  if (perThread)
    whole.push_back(first.getThreadCount());
  llvm::append_range(whole, shape);
  SmallVector<Value> sizes;
  for (Value extent : first.getDynamicExtents())
    sizes.push_back(b.max(extent, b.number(0)));
  return b.named(EmptyOp::create(b, MemRefType::get(whole, element), sizes),
                 "kept_" + getName(value));
}

SmallVector<Value> Splitter::getOwner(KernelBuilder &b, KernelOp kernel,
                                      bool perThread) {
  SmallVector<Value> indices(kernel.getCoordinates());
  if (perThread)
    indices.push_back(buildLinearThreadId(b, kernel));
  return indices;
}

Value Splitter::carryScalar(Value value) {
  bool perThread = uniformity.isVarying(value);
  Value kept = addWorkspace(value, {}, value.getType(), perThread);
  before.store(value, kept, getOwner(before, first, perThread));
  return after.load(kept, getOwner(after, second, perThread));
}

Value Splitter::carryTile(Value alloc) {
  Value tile = after.clone(*alloc.getDefiningOp(), carried)->getResult(0);
  if (llvm::none_of(alloc.getUsers(),
                    [&](Operation *user) { return first->isAncestor(user); }))
    return tile;

  auto type = cast<MemRefType>(alloc.getType());
  if (!type.hasStaticShape()) {
    emitError(barrier.getLoc())
        << describe(alloc, "a shared tile")
        << " has a dynamic shape, so it cannot be used on both sides of a "
           "barrier for the whole grid";
    hasFailed = true;
    return tile;
  }
  bool perThread =
      getScope(type) == Scope::Local && uniformity.isVarying(alloc);
  Value kept =
      addWorkspace(alloc, type.getShape(), type.getElementType(), perThread);
  auto getPlace = [&](KernelBuilder &b, KernelOp kernel) -> Value {
    SmallVector<Value> origin = getOwner(b, kernel, perThread);
    auto owners = static_cast<int64_t>(origin.size());
    origin.append(type.getRank(), b.i32(0));
    return SliceOp::create(
        b,
        SliceType::get(b.getContext(), type.getShape(), type.getElementType()),
        kept, origin,
        llvm::to_vector(llvm::seq(owners, owners + type.getRank())),
        ValueRange());
  };
  CopyOp::create(before, alloc, getPlace(before, first), CombinerAttr());
  CopyOp::create(after, getPlace(after, second), tile, CombinerAttr());
  return tile;
}

Value Splitter::carry(Value value) {
  if (!first.getRegion().isAncestor(value.getParentRegion()))
    return value;
  if (Value known = carried.lookupOrNull(value))
    return known;
  Operation *op = value.getDefiningOp();
  if (isa<AllocOp, AllocDynamicOp>(op)) {
    for (Value size : op->getOperands())
      carry(size);
    carried.map(value, carryTile(value));
  } else if (op->getNumRegions() == 0 && isPure(op)) {
    for (Value operand : op->getOperands())
      carry(operand);
    after.clone(*op, carried);
  } else {
    carried.map(value, carryScalar(value));
  }
  return carried.lookup(value);
}

LogicalResult Splitter::run() {
  after.setInsertionPointAfter(first);
  second = after.cloneWithoutRegions(first);
  Block *body = &second.getRegion().emplaceBlock();
  for (BlockArgument coordinate : first.getCoordinates())
    carried.map(coordinate,
                body->addArgument(coordinate.getType(), coordinate.getLoc()));
  body->getOperations().splice(body->end(), first.getBody()->getOperations(),
                               std::next(barrier->getIterator()),
                               first.getBody()->end());

  SmallVector<OpOperand *> uses;
  body->walk([&](Operation *op) {
    llvm::append_range(uses, llvm::make_pointer_range(op->getOpOperands()));
  });
  after.setInsertionPointToStart(body);
  for (OpOperand *use : uses)
    use->set(carry(use->get()));
  barrier.erase();
  return failure(hasFailed);
}

static void unroll(scf::ForOp loop, uint64_t trips) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value index = loop.getLowerBound();
  for (uint64_t trip = 0; trip < trips; ++trip) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    for (Operation &op : loop.getBody()->without_terminator())
      b.clone(op, mapping);
    index = b.createOrFold<arith::AddIOp>(index, loop.getStep());
  }
  loop.erase();
}

/// Unrolls one loop that keeps a barrier from standing directly in `kernel`.
static bool unrollAroundBarrier(KernelOp kernel) {
  size_t total = collect<GridBarrierOp>(kernel).size();
  if (total == 0 || total > maxGridBarriers)
    return false;
  for (auto loop : kernel.getBody()->getOps<scf::ForOp>()) {
    size_t inside = collect<GridBarrierOp>(loop).size();
    std::optional<APInt> trips = loop.getStaticTripCount();
    if (inside && trips && loop.getNumResults() == 0 &&
        trips->ule((maxGridBarriers - total) / inside + 1)) {
      unroll(loop, trips->getZExtValue());
      return true;
    }
  }
  return false;
}

static LogicalResult lowerGridBarriers(KernelOp kernel) {
  while (unrollAroundBarrier(kernel)) {
  }
  SmallVector<GridBarrierOp> barriers = collect<GridBarrierOp>(kernel);
  if (llvm::any_of(barriers, [&](GridBarrierOp barrier) {
        return barrier->getParentOp() != kernel;
      }))
    return waitOnGridCounter(kernel);
  return success(llvm::all_of(barriers, [](GridBarrierOp barrier) {
    return succeeded(
        Splitter(cast<KernelOp>(barrier->getParentOp()), barrier).run());
  }));
}

namespace {

struct SplitKernelsPass : tile::impl::SplitKernelsBase<SplitKernelsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(lowerGridBarriers(kernel)))
        return signalPassFailure();
  }
};

} // namespace
