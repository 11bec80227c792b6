//===- GemmRegisters.cpp - The registers that GEMMs tie up ----------------===//

#include "NVIDIA/GemmRegisters.h"
#include "Layout/Staging.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/Warpgroups.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/OpLayouts.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether the first of `ops` to touch `tile` reads it. Nothing if none does.
static std::optional<bool> readsFirst(iterator_range<Block::iterator> ops,
                                      Value tile) {
  for (Operation &op : ops)
    for (const Access &access : getAccesses(&op))
      if (access.storage == tile)
        return access.reads;
  return std::nullopt;
}

/// Takes any write for one that replaces the whole tile.
static bool isAliveAfter(Operation *op, Value tile) {
  for (; !isa<KernelOp>(op); op = op->getParentOp()) {
    Block *block = op->getBlock();
    Block::iterator next = std::next(op->getIterator());
    if (std::optional<bool> reads = readsFirst({next, block->end()}, tile))
      return *reads;
    if (isa<LoopLikeOpInterface>(op->getParentOp()) &&
        readsFirst({block->begin(), next}, tile).value_or(false))
      return true;
  }
  return false;
}

DenseMap<Operation *, int64_t>
tile::countOtherRegisters(ArrayRef<GemmOp> gemms) {
  DenseMap<Operation *, int64_t> others;
  for (GemmOp op : gemms) {
    Partition threads = Partition::around(op);
    // Whether each accumulator is alive during `op`.
    DenseMap<Value, bool> isAlive{{op.getC(), true}};
    int64_t total = countOperandRegisters(op) + countAccumulatorRegisters(op);
    for (GemmOp other : gemms) {
      if (Partition::around(other) != threads)
        continue;
      auto [entry, isNew] = isAlive.try_emplace(other.getC());
      if (!isNew)
        continue;
      entry->second = getScope(other.getC()) == Scope::Fragment &&
                      isAliveAfter(op, other.getC());
      total += entry->second ? countAccumulatorRegisters(other) : 0;
    }
    for (GemmOp other : gemms)
      if (Partition::around(other) == threads && isAlive.lookup(other.getC()))
        others[other] =
            std::max(others[other], total - countAccumulatorRegisters(other) -
                                        countOperandRegisters(other));
  }
  return others;
}

void tile::copyWGMMAFragments(ParallelOp loop) {
  auto isWGMMA = [](Operation *user) {
    return isa<GemmOp>(user) && getWGMMA(cast<GemmOp>(user));
  };
  // Whether the loop writes each.
  llvm::MapVector<Value, bool> fragments;
  for (const Access &access : getAccesses(loop))
    if (getScope(access.storage) == Scope::Fragment &&
        llvm::any_of(access.storage.getUsers(), isWGMMA))
      fragments[access.storage] |= access.writes;

  for (auto [fragment, isWritten] : fragments) {
    KernelBuilder b(loop);
    auto type = cast<MemRefType>(fragment.getType());
    Layout layout = getFragmentLayout(fragment);
    Value copy =
        b.alloc(type.getShape(), type.getElementType(), Scope::Fragment,
                describe(fragment, "fragment") + "_in_memory");
    setLayout(copy.getDefiningOp(), layout);
    setLayout(buildCopy(b, fragment, copy), layout);
    b.setInsertionPointAfter(loop);
    if (isWritten)
      setLayout(buildCopy(b, copy, fragment), layout);
    fragment.replaceUsesWithIf(
        copy, [&](OpOperand &use) { return loop->isAncestor(use.getOwner()); });
  }
}
