//===- ScratchFragments.cpp - Fragments that iterations reuse -------------===//

#include "ScratchFragments.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace mlir::tile;

/// A larger fragment is no scratch: each thread would need all of it.
constexpr int64_t maxScratchElements = 256;
/// How many ops the search follows before it gives up.
constexpr int64_t maxSteps = 1 << 16;

namespace {

/// Follows which elements of a fragment are certain to be set, by the iteration
/// itself inside a loop of `writers`.
class SetElements {
public:
  SetElements(AllocOp fragment, const SetVector<Operation *> &writers);

  /// Whether every read finds its elements set.
  bool coversReads() {
    llvm::SmallBitVector set(fragment.getType().getNumElements());
    return follow(fragment->getBlock(), set);
  }

private:
  bool follow(Block *block, llvm::SmallBitVector &set);
  bool follow(Operation *op, llvm::SmallBitVector &set);
  bool followLoop(scf::ForOp loop, llvm::SmallBitVector &set);
  bool followUse(Operation *user, llvm::SmallBitVector &set);
  std::optional<int64_t> locate(AccessOpInterface access);

  AllocOp fragment;
  const SetVector<Operation *> &writers;
  /// The fragment's users, and the ops around them.
  DenseSet<Operation *> relevant;
  DenseSet<Value> indices;
  DenseMap<Value, int64_t> counters;
  int64_t steps = 0;
};

} // namespace

SetElements::SetElements(AllocOp fragment,
                         const SetVector<Operation *> &writers)
    : fragment(fragment), writers(writers) {
  for (Operation *op : fragment->getUsers()) {
    if (auto access = dyn_cast<AccessOpInterface>(op))
      indices.insert_range(access.getIndices());
    while (op && relevant.insert(op).second)
      op = op->getParentOp();
  }
}

std::optional<int64_t> SetElements::locate(AccessOpInterface access) {
  int64_t element = 0;
  for (auto [index, size] :
       llvm::zip(access.getIndices(), fragment.getType().getShape())) {
    int64_t at =
        getConstantIntValue(index).value_or(counters.lookup_or(index, -1));
    if (at < 0 || at >= size)
      return std::nullopt;
    element = element * size + at;
  }
  return element;
}

bool SetElements::followUse(Operation *user, llvm::SmallBitVector &set) {
  auto access = dyn_cast<AccessOpInterface>(user);
  std::optional<int64_t> element = access ? locate(access) : std::nullopt;
  if (isa<FillOp>(user))
    set.set();
  else if (!isa<StoreOp>(user))
    return element ? set.test(*element) : set.all();
  else if (element)
    set.set(*element);
  return true;
}

bool SetElements::followLoop(scf::ForOp loop, llvm::SmallBitVector &set) {
  Value counter = loop.getInductionVar();
  std::optional<int64_t> first = getConstantIntValue(loop.getLowerBound());
  std::optional<int64_t> limit = getConstantIntValue(loop.getUpperBound());
  if (!first || !limit || *first >= *limit) {
    llvm::SmallBitVector inside = set;
    return follow(loop.getBody(), inside);
  }
  if (!indices.contains(counter) || !isOneInteger(loop.getStep()))
    return follow(loop.getBody(), set);
  for (int64_t trip : llvm::seq(*first, *limit)) {
    counters[counter] = trip;
    if (!follow(loop.getBody(), set))
      return false;
  }
  return true;
}

bool SetElements::follow(Operation *op, llvm::SmallBitVector &set) {
  if (op->getNumRegions() == 0)
    return followUse(op, set);
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    llvm::SmallBitVector otherwise = set;
    bool covers =
        follow(branch.thenBlock(), set) &&
        (!branch.elseBlock() || follow(branch.elseBlock(), otherwise));
    set &= otherwise;
    return covers;
  }
  // What a writer leaves is lost, also to the next trip of a loop around it.
  if (llvm::any_of(writers, [&](Operation *in) { return op->isAncestor(in); }))
    set.reset();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return followLoop(loop, set);
  return llvm::all_of(op->getRegions(), [&](Region &region) {
    llvm::SmallBitVector inside = set;
    return region.empty() || follow(&region.front(), inside);
  });
}

bool SetElements::follow(Block *block, llvm::SmallBitVector &set) {
  return llvm::all_of(*block, [&](Operation &op) {
    return ++steps < maxSteps && (!relevant.contains(&op) || follow(&op, set));
  });
}

void tile::privatizeScratch(AllocOp fragment) {
  MemRefType type = fragment.getType();
  if (getScope(type) != Scope::Fragment ||
      type.getNumElements() > maxScratchElements)
    return;
  SetVector<Operation *> writers;
  for (Operation *user : fragment->getUsers()) {
    auto loop = user->getParentOfType<ParallelOp>();
    bool isInside = loop && !loop->isAncestor(fragment);
    if (!isa<LoadOp, StoreOp, FillOp>(user) &&
        (isInside || isa<ViewLikeOpInterface>(user)))
      return;
    if (isInside && !isa<LoadOp>(user))
      writers.insert(loop);
  }
  auto isReadIn = [&](Operation *loop) {
    return llvm::any_of(fragment->getUsers(), [&](Operation *user) {
      return isa<LoadOp>(user) && loop->isAncestor(user);
    });
  };
  if (writers.empty() || !llvm::all_of(writers, isReadIn) ||
      !SetElements(fragment, writers).coversReads())
    return;

  // An inner loop comes first, and so keeps its own accesses.
  for (ParallelOp loop : collect<ParallelOp>(fragment->getParentOp())) {
    if (!writers.contains(loop))
      continue;
    KernelBuilder b(fragment);
    b.setInsertionPointToStart(loop.getBody());
    Value own = b.alloc(type.getShape(), type.getElementType(), Scope::Local,
                        getName(fragment));
    fragment.getResult().replaceUsesWithIf(
        own, [&](OpOperand &use) { return loop->isAncestor(use.getOwner()); });
  }
}
