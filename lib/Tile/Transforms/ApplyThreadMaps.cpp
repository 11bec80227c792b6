//===- ApplyThreadMaps.cpp - Give authors' layouts their meaning ----------===//
//
// Before: the loop can tell which thread runs it, since %own is a local tile.
//   tile.thread_map %held over [16] { tile.owner 15 - %i }
//   tile.parallel (%i) in (16) { %own[] += %held[%i] }
// After: each thread runs the iterations whose elements it holds.
//   scf.for %i = 0 to 16 { scf.if (thread == 15 - %i) { %own[] += %held[%i] } }
//
// The same holds for iterations that update one element, if the map gives them
// all to one thread.
//
// A map that nothing can observe is a hint. It becomes a #tile.layout if the
// digits of a thread's number can say it, and is dropped otherwise.
//
// Runs after --tile-lower-reducers, which must see the parallel loops, and
// before any pass folds or moves code, since maps spread in the order of the
// text. The checks that follow see what each thread does.
//
//===----------------------------------------------------------------------===//

#include "OwnedLoops.h"
#include "OwnedUpdates.h"
#include "ThreadTable.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Analysis/Signals.h"
#include "Tile/Analysis/Uniformity.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Loops.h"

namespace mlir::tile {
#define GEN_PASS_DEF_APPLYTHREADMAPS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// More elements do not fit in registers, so their map is not worth passing on.
constexpr int64_t maxHintedElements = 1 << 16;

namespace {

/// Spreads the maps of a kernel, and finds the loops that must obey one.
class MapPropagation {
public:
  explicit MapPropagation(KernelOp kernel)
      : kernel(kernel), uniformity(kernel) {}

  FailureOr<SmallVector<OwnedLoop>> run();

private:
  LogicalResult visitFragmentMap(ThreadMapOp map);
  LogicalResult visitLoop(ParallelOp loop);
  void shareMap(ParallelOp loop, ArrayRef<AccessOpInterface> uses);
  bool observesThreads(ParallelOp loop);
  Operation *findRunTimeChoice(ParallelOp loop, const ThreadSet &owners);
  OwnedLoop findOwner(const LoopNest &nest, ArrayRef<AccessOpInterface> uses);
  LogicalResult addOwnedLoop(const LoopNest &nest, ThreadMapOp map,
                             ValueRange indices);
  LogicalResult addOwnedUpdates(OwnedLoop loop);
  template <typename Op>
  LogicalResult hint(Op op, ThreadMapOp map);
  /// Null, with a diagnostic, if the map has no valid table.
  const ThreadTable *getTable(ThreadMapOp map);

  KernelOp kernel;
  Uniformity uniformity;
  DenseMap<Value, ThreadMapOp> fragmentMaps;
  DenseMap<Operation *, ThreadMapOp> loopMaps;
  DenseMap<Operation *, ThreadTable> tables;
  SmallVector<OwnedLoop> owned;
};

} // namespace

const ThreadTable *MapPropagation::getTable(ThreadMapOp map) {
  if (!tables.contains(map)) {
    FailureOr<ThreadTable> table = ThreadTable::evaluate(map);
    if (failed(table))
      return nullptr;
    tables.try_emplace(map, std::move(*table));
  }
  return &tables.at(map);
}

template <typename Op>
LogicalResult MapPropagation::hint(Op op, ThreadMapOp map) {
  if (llvm::product_of(map.getShape(), int64_t(map.getReplicas())) >
      maxHintedElements)
    return success();
  const ThreadTable *table = getTable(map);
  if (!table)
    return failure();
  if (std::optional<Layout> layout = table->findLayout(kernel.getThreadCount()))
    op.setLayoutAttr(LayoutAttr::get(op->getContext(), layout->getDigits()));
  return success();
}

LogicalResult MapPropagation::visitFragmentMap(ThreadMapOp map) {
  const ThreadTable *table = getTable(map);
  if (!table)
    return failure();
  if (table->getThreadCount() > kernel.getThreadCount())
    return emitError(map.getLoc())
           << "the layout needs " << table->getThreadCount()
           << " threads, but has " << kernel.getThreadCount();
  fragmentMaps[map.getFragment()] = map;
  auto alloc = map.getFragment().getDefiningOp<AllocOp>();
  return alloc ? hint(alloc, map) : success();
}

/// Gives one map to a loop and to the fragments that it indexes with just its
/// own coordinates.
void MapPropagation::shareMap(ParallelOp loop,
                              ArrayRef<AccessOpInterface> uses) {
  SmallVector<Value> tied;
  for (AccessOpInterface use : uses)
    if (llvm::equal(use.getIndices(), loop.getCoordinates()))
      tied.push_back(use.getBuffer());
  ThreadMapOp &map = loopMaps[loop];
  for (Value fragment : tied)
    map = map ? map : fragmentMaps.lookup(fragment);
  for (Value fragment : tied)
    if (map &&
        cast<MemRefType>(fragment.getType()).getShape() == map.getShape())
      fragmentMaps.try_emplace(fragment, map);
}

bool MapPropagation::observesThreads(ParallelOp loop) {
  // Uniformity does not follow `tile.leave`, which is still there. So any local
  // tile from outside the parallel loops counts as differing between threads.
  SmallVector<Value> operands;
  loop.walk(
      [&](Operation *op) { llvm::append_range(operands, op->getOperands()); });
  return uniformity.containsPerThread(loop) ||
         !walkInputs(operands, [](Value input) {
           auto tile = input.getDefiningOp<AllocOp>();
           return WalkResult(failure(tile && getScope(input) == Scope::Local &&
                                     !tile->getParentOfType<ParallelOp>()));
         });
}

/// An op that may keep some of `owners` from `loop` while other threads reach
/// it, in a way that thread sets do not show. Null if there is none.
Operation *MapPropagation::findRunTimeChoice(ParallelOp loop,
                                             const ThreadSet &owners) {
  ThreadSets sets;
  Partitions partitions(kernel);
  for (Block *block = loop->getBlock(); block != kernel.getBody();
       block = block->getParentOp()->getBlock())
    if (Operation *owner = block->getParentOp();
        partitions.diverges(owner) &&
        (!isa<scf::IfOp>(owner) ||
         llvm::any_of(sets.get(block).rest, [&](const Test &test) {
           return uniformity.isVarying(test.condition);
         })))
      return owner;
  for (LeaveOp exit : collect<LeaveOp>(kernel)) {
    Block *left = exit.getLabel().getParentBlock();
    auto repeat = exit->getParentOfType<LoopLikeOpInterface>();
    Block *choice = uniformity.findDivergence(exit, left);
    if (!loop->isAncestor(exit) && left->findAncestorOpInBlock(*loop) &&
        choice && !choice->findAncestorOpInBlock(*loop) &&
        sets.getThreads(exit).anyCommon(owners) &&
        (comesFirst(exit, loop) || (repeat && repeat->isAncestor(loop) &&
                                    left->findAncestorOpInBlock(*repeat))))
      return exit;
  }
  return nullptr;
}

/// Whether `op` takes a value from other threads, which must run it together.
static bool exchangesValues(Operation *op) {
  return op->getNumResults() != 0 && getSynchronization(op).isRendezvous;
}

static bool coversShape(const LoopNest &nest, ThreadMapOp map,
                        ValueRange indices) {
  SmallVector<int64_t> extents;
  for (ParallelOp loop : nest)
    llvm::append_range(extents, loop.getStaticExtents());
  return llvm::equal(indices, getCoordinates(nest)) &&
         llvm::equal(extents, map.getShape());
}

LogicalResult MapPropagation::addOwnedLoop(const LoopNest &nest,
                                           ThreadMapOp map,
                                           ValueRange indices) {
  ParallelOp loop = nest.back();
  const ThreadTable *table = getTable(map);
  if (!table)
    return failure();
  if (map.getShape().size() != indices.size() ||
      table->getThreadCount() > kernel.getThreadCount())
    return emitError(loop.getLoc())
           << "a layout of " << formatShape(map.getShape())
           << " does not fit this loop's rank and its block's threads";
  // Each thread comes to its iterations at another time than its neighbours.
  if (contains(loop, exchangesValues))
    return emitError(loop.getLoc(), "a shuffle or a vote in a loop that obeys "
                                    "a layout is not supported");
  for (ParallelOp inner : llvm::drop_begin(nest))
    if (Operation *next = inner->getNextNode())
      return emitError(next->getLoc(), "nothing may follow an inner parallel "
                                       "loop that obeys a layout");

  ThreadSet entering = ThreadSets().getThreads(nest.front());
  int64_t first = std::max(entering.find_first(), 0);
  if (entering.any() && coversShape(nest, map, indices))
    for (int64_t element : llvm::seq(table->getElementCount()))
      if (int64_t thread = first + table->getHolders(element).front();
          thread >= entering.size() || !entering[thread])
        return emitError(loop.getLoc())
               << "the layout gives an iteration to thread " << thread
               << ", which does not reach this loop";
  ThreadSet owners(entering.size());
  owners.set(first, std::min<int64_t>(first + table->getThreadCount(),
                                      entering.size()));
  if (Operation *choice = findRunTimeChoice(nest.front(), owners)) {
    InFlightDiagnostic error =
        emitError(loop.getLoc(), "the layout gives each iteration to one "
                                 "thread, which may not reach this loop");
    error.attachNote(choice->getLoc()) << "this keeps some threads out";
    return error;
  }
  owned.push_back({nest, map, indices, first, table->getThreadCount()});
  return success();
}

/// The map that says which thread runs each iteration of `nest`, if any does.
OwnedLoop MapPropagation::findOwner(const LoopNest &nest,
                                    ArrayRef<AccessOpInterface> uses) {
  if (ThreadMapOp map = loopMaps.lookup(nest.front()))
    return {nest, map, getCoordinates(nest)};
  for (AccessOpInterface use : uses)
    if (ThreadMapOp map = fragmentMaps.lookup(use.getBuffer());
        map && canChooseOwner(use.getIndices(), nest))
      return {nest, map, use.getIndices()};
  return {nest};
}

/// Adds `loop` if iterations update one element, and are all one thread's.
LogicalResult MapPropagation::addOwnedUpdates(OwnedLoop loop) {
  SmallVector<StoreOp> updates = findRepeatedUpdates(loop.nest);
  if (updates.empty())
    return success();
  // With no other map, an iteration runs where the element that it updates is.
  if (!loop.map && canComputeAtStart(updates[0].getIndices(), loop.nest)) {
    loop.map = fragmentMaps.lookup(updates[0].getBuffer());
    loop.indices = updates[0].getIndices();
    if (loop.map && loop.map.getReplicas() != 1)
      return success();
  }
  if (!loop.map)
    return success();
  const ThreadTable *table = getTable(loop.map);
  if (!table)
    return failure();
  if (!hasOneOwnerForEachElement(loop, *table, updates))
    return success();
  loop.serialDims = findUpdatingDimensions(loop.nest, updates);
  bool canJoin =
      llvm::all_of(llvm::drop_begin(loop.nest),
                   [](ParallelOp inner) { return !inner->getNextNode(); });
  if (loop.serialDims.empty() || !canJoin || observesThreads(loop.nest.back()))
    return addOwnedLoop(loop.nest, loop.map, loop.indices);
  owned.push_back(loop);
  return success();
}

LogicalResult MapPropagation::visitLoop(ParallelOp loop) {
  SmallVector<AccessOpInterface> uses = collect<AccessOpInterface>(loop);
  llvm::erase_if(uses, [&](AccessOpInterface use) {
    return getScope(use.getBuffer()) != Scope::Fragment ||
           use->getParentOfType<ParallelOp>() != loop;
  });
  shareMap(loop, uses);
  if (!owned.empty() && llvm::is_contained(owned.back().nest, loop))
    return success();

  if (LoopNest nest = getNest(loop); !nest.empty()) {
    OwnedLoop owner = findOwner(nest, uses);
    if (owner.map && observesThreads(loop))
      return addOwnedLoop(nest, owner.map, owner.indices);
    size_t before = owned.size();
    if (failed(addOwnedUpdates(owner)))
      return failure();
    if (owned.size() != before)
      return success();
  }
  ThreadMapOp map = loopMaps.lookup(loop);
  return map && map.getShape().size() == loop.getCoordinates().size()
             ? hint(loop, map)
             : success();
}

FailureOr<SmallVector<OwnedLoop>> MapPropagation::run() {
  for (ThreadMapOp map : collect<ThreadMapOp>(kernel))
    if (!map.getFragment())
      loopMaps[map->getParentOp()] = map;
  // A loop comes after the ops in it, and otherwise this is the text's order.
  for (Operation *op : collect<Operation *>(kernel)) {
    if (auto copy = dyn_cast<CopyOp>(op);
        copy && !copy.getAtomic() &&
        getScope(copy.getDest()) == Scope::Fragment)
      if (ThreadMapOp map = fragmentMaps.lookup(copy.getSource()))
        fragmentMaps.try_emplace(copy.getDest(), map);
    auto map = dyn_cast<ThreadMapOp>(op);
    auto loop = dyn_cast<ParallelOp>(op);
    if ((map && map.getFragment() && failed(visitFragmentMap(map))) ||
        (loop && failed(visitLoop(loop))))
      return failure();
  }
  return owned;
}

static LogicalResult applyThreadMaps(KernelOp kernel) {
  SmallVector<ThreadMapOp> maps = collect<ThreadMapOp>(kernel);
  if (maps.empty())
    return success();
  FailureOr<SmallVector<OwnedLoop>> owned = MapPropagation(kernel).run();
  if (failed(owned))
    return failure();
  for (const OwnedLoop &loop : *owned)
    if (loop.serialDims.empty())
      writeForEachThread(loop);
  for (ThreadMapOp map : maps)
    map.erase();
  for (const OwnedLoop &loop : *owned)
    if (!loop.serialDims.empty())
      serialize(
          sinkDimensions(flattenNest(loop.nest.front()), loop.serialDims));
  return success();
}

namespace {

struct ApplyThreadMapsPass
    : tile::impl::ApplyThreadMapsBase<ApplyThreadMapsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation()))
      if (failed(applyThreadMaps(kernel)))
        return signalPassFailure();
  }
};

} // namespace
