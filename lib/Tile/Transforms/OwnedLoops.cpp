//===- OwnedLoops.cpp - Loops whose iterations each have a thread ---------===//

#include "OwnedLoops.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"

using namespace mlir;
using namespace mlir::tile;

LoopNest tile::getNest(ParallelOp loop) {
  LoopNest nest{loop};
  while (auto outer = nest.front()->getParentOfType<ParallelOp>()) {
    if (nest.front()->getParentOp() != outer)
      return {};
    SmallVector<Access> accesses = getAccesses(outer);
    for (Operation &op : llvm::make_range(outer.getBody()->begin(),
                                          nest.front()->getIterator()))
      if (!isa<ThreadMapOp>(op) &&
          (isa<AllocOp>(op) || !wouldOpBeTriviallyDead(&op) ||
           mayConflict(getAccesses(&op), accesses)))
        return {};
    nest.insert(nest.begin(), outer);
  }
  return nest;
}

SmallVector<Value> tile::getCoordinates(const LoopNest &nest) {
  SmallVector<Value> coordinates;
  for (ParallelOp loop : nest)
    llvm::append_range(coordinates, loop.getCoordinates());
  return coordinates;
}

/// The start of `value`, if it is the counter of a loop inside `loop`.
static OpFoldResult getInnerStart(Value value, ParallelOp loop) {
  std::optional<CounterBounds> bounds = getCounterBounds(value);
  bool isInner = bounds && value.getParentBlock() != loop.getBody() &&
                 !isDefinedOutside(value, loop);
  return isInner ? bounds->first : OpFoldResult();
}

/// Whether `values` can be computed at the start of `loop`'s body. Adds all
/// that they depend on to `inputs`.
static bool isKnownAtStart(ValueRange values, ParallelOp loop,
                           DenseSet<Value> &inputs) {
  return walkInputs(values, [&](Value input) {
    inputs.insert(input);
    if (OpFoldResult start = getInnerStart(input, loop))
      return WalkResult(
          success(isa<Attribute>(start) ||
                  isKnownAtStart(cast<Value>(start), loop, inputs)));
    Operation *op = input.getDefiningOp();
    // Every thread must come to the same owner.
    if (op && op->hasTrait<PerThread>())
      return WalkResult::interrupt();
    return WalkResult(success(isDefinedOutside(input, loop) ||
                              (op ? isPlainComputation(op)
                                  : input.getParentBlock() == loop.getBody())));
  });
}

bool tile::canComputeAtStart(ValueRange indices, const LoopNest &nest) {
  DenseSet<Value> inputs;
  return isKnownAtStart(indices, nest.back(), inputs);
}

bool tile::canChooseOwner(ValueRange indices, const LoopNest &nest) {
  DenseSet<Value> inputs;
  return isKnownAtStart(indices, nest.back(), inputs) &&
         llvm::all_of(getCoordinates(nest),
                      [&](Value index) { return inputs.contains(index); });
}

static Value buildAtStart(KernelBuilder &b, Value value, ParallelOp loop,
                          IRMapping &mapping) {
  walkInputs(value, [&](Value input) {
    if (OpFoldResult start = getInnerStart(input, loop)) {
      if (auto computed = dyn_cast<Value>(start))
        start = buildAtStart(b, computed, loop, mapping);
      mapping.map(input, b.resize(start, input.getType()));
    }
    return WalkResult::advance();
  });
  return recompute(b, value, loop, mapping);
}

static Value buildOwner(KernelBuilder &b, const OwnedLoop &loop,
                        KernelOp kernel) {
  ThreadMapOp map = loop.map;
  IRMapping atStart;
  IRMapping arguments;
  for (BlockArgument argument : map.getRegion().getArguments()) {
    size_t dim = argument.getArgNumber();
    Value index =
        dim < loop.indices.size()
            ? buildAtStart(b, loop.indices[dim], loop.nest.back(), atStart)
            : b.i32(0);
    arguments.map(argument, b.resize(index, b.getI32Type()));
  }
  // An iteration beyond the map's shape must still have one of its threads.
  Value owner =
      b.binary<ModOp>(recompute(b, map.getOwner(), kernel, arguments),
                      b.number(std::max<int64_t>(loop.threadCount, 1)));
  return b.named(b.add(owner, b.number(loop.firstThread)), "owner");
}

void tile::writeForEachThread(const OwnedLoop &loop) {
  ParallelOp inner = loop.nest.back();
  auto kernel = inner->getParentOfType<KernelOp>();
  Block *body = inner.getBody();
  KernelBuilder b(inner);
  b.setInsertionPointToStart(body);
  Value owner = buildOwner(b, loop, kernel);
  auto branch = scf::IfOp::create(
      b, b.equal(buildLinearThreadId(b, kernel), owner), false);
  branch.thenBlock()->getOperations().splice(
      branch.thenBlock()->begin(), body->getOperations(),
      std::next(branch->getIterator()), body->end());
  // An iteration makes each update once, and so does its thread.
  for (CombineOpInterface update : collect<CombineOpInterface>(branch))
    update.setIssuer(Issuer::Thread);
  for (ParallelOp each : collect<ParallelOp>(loop.nest.front()))
    serialize(each);
}
