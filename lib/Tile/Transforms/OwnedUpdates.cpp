//===- OwnedUpdates.cpp - Updates that a map gives to one thread ----------===//

#include "OwnedUpdates.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Evaluator.h"
#include "Tile/IR/Walk.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;

/// Every iteration is followed, so a longer loop is left to the race check.
constexpr int64_t maxIterations = 1 << 16;

/// Whether `store` writes what it computes from its own buffer, or stands under
/// a condition on that, as in `if x > peak[c]: peak[c] = x`.
static bool isUpdate(StoreOp store, ParallelOp loop) {
  SmallVector<Value> causes{store.getValue()};
  for (Operation *op = store->getParentOp(); op != loop; op = op->getParentOp())
    llvm::append_range(causes, op->getOperands());
  return !walkInputs(causes, [&](Value input) {
    auto load = input.getDefiningOp<LoadOp>();
    return WalkResult(failure(load && load.getBuffer() == store.getBuffer()));
  });
}

/// Whether an iteration of `nest` that touches the element which another one
/// updates by `store` must agree with it in `coordinate`.
static bool identifies(IndexAnalysis &analysis, StoreOp store, Value coordinate,
                       const LoopNest &nest) {
  Access update = getAccesses(store).front();
  auto isShared = [&](Value atom) {
    return isDefinedOutside(atom, nest.front());
  };
  return llvm::all_of(getAccesses(nest.front()), [&](const Access &other) {
    return other.storage != update.storage ||
           haveSameOwner(analysis, update, coordinate, other, coordinate,
                         isShared);
  });
}

SmallVector<StoreOp> tile::findRepeatedUpdates(const LoopNest &nest) {
  IndexAnalysis analysis;
  SmallVector<Value> coordinates = getCoordinates(nest);
  return llvm::filter_to_vector(
      collect<StoreOp>(nest.back()), [&](StoreOp store) {
        return getScope(store.getBuffer()) != Scope::Local &&
               isDefinedOutside(getStorage(store.getBuffer()), nest.front()) &&
               isUpdate(store, nest.back()) &&
               !llvm::all_of(coordinates, [&](Value coordinate) {
                 return identifies(analysis, store, coordinate, nest);
               });
      });
}

/// The number of the element `indices` of `shape`, if it is known and inside.
static std::optional<int64_t> locate(Evaluator &evaluator, ValueRange indices,
                                     ArrayRef<int64_t> shape) {
  int64_t element = 0;
  for (auto [index, size] : llvm::zip(indices, shape)) {
    std::optional<SymbolicInt> at = evaluator.evaluate(index);
    if (!at || !at->isConstant() || at->offset < 0 || at->offset >= size)
      return std::nullopt;
    element = element * size + at->offset;
  }
  return element;
}

bool tile::hasOneOwnerForEachElement(const OwnedLoop &loop,
                                     const ThreadTable &table,
                                     ArrayRef<StoreOp> updates) {
  ThreadMapOp map = loop.map;
  SmallVector<int64_t> extents;
  int64_t iterations = 1;
  for (ParallelOp each : loop.nest)
    llvm::append_range(extents, each.getStaticExtents());
  for (int64_t extent : extents)
    if (extent <= 0 || extent > maxIterations ||
        (iterations *= extent) > maxIterations)
      return false;
  if (map.getShape().size() != loop.indices.size())
    return false;

  SmallVector<int64_t> strides = computeStrides(extents);
  SmallVector<Value> coordinates = getCoordinates(loop.nest);
  // The first iteration that updates each element, and its thread.
  DenseMap<uint64_t, std::pair<int64_t, int32_t>> firsts;
  bool isRepeated = false;
  for (int64_t iteration : llvm::seq(iterations)) {
    Evaluator evaluator(loop.nest.front());
    for (auto [coordinate, at] :
         llvm::zip(coordinates, delinearize(iteration, strides)))
      evaluator.set(coordinate, {0, at});
    std::optional<int64_t> held =
        locate(evaluator, loop.indices, map.getShape());
    for (StoreOp update : updates) {
      if (evaluator.reaches(update) == SymbolicInt())
        continue;
      std::optional<uint64_t> element = evaluator.locate(update);
      if (!held || !element)
        return false;
      int32_t thread = table.getHolders(*held).front();
      auto first =
          firsts.try_emplace(*element, iteration, thread).first->second;
      if (first.second != thread)
        return false;
      isRepeated |= first.first != iteration;
    }
  }
  return isRepeated;
}

SmallVector<unsigned> tile::findUpdatingDimensions(const LoopNest &nest,
                                                   ArrayRef<StoreOp> updates) {
  IndexAnalysis analysis;
  SmallVector<Value> coordinates = getCoordinates(nest);
  SmallVector<unsigned> dims;
  for (unsigned dim : llvm::seq<unsigned>(coordinates.size()))
    if (!llvm::all_of(updates, [&](StoreOp update) {
          return identifies(analysis, update, coordinates[dim], nest);
        }))
      dims.push_back(dim);
  if (dims.size() == coordinates.size())
    dims.clear();
  return dims;
}
