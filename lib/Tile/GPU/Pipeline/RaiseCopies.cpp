//===- RaiseCopies.cpp - Find the copies that authors write as loops ------===//
//
// Before, in a pipelined loop:
//   tile.parallel (%i, %j)
//     %x = scf.if %inside { tile.load %X[%h, %w] } else { 0 }
//     tile.store %x, %s[%i, %j]
// After:
//   tile.parallel (%i, %j)
//     tile_machine.copy_element %X[%h, %w] to %s[%i, %j] if(%inside)
//
// A gather or a convolution's window is no box, so `tile.copy` cannot say it.
// Such a loop gets the form that selection gives a `tile.copy`, and later
// passes cannot tell the two apart. Whatever the store writes instead of an
// element becomes the copy's `else`.
//
// Runs after layouts are assigned, which may move a fragment to shared memory.
//
//===----------------------------------------------------------------------===//

#include "Memory/ElementCopies.h"
#include "Pipeline/Producers.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/Loops.h"
#include "Tile/Utils/Recompute.h"

namespace mlir::tile {
#define GEN_PASS_DEF_RAISECOPIES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Rebuilds one store, and the branches that its value comes through.
class StoreRaiser {
public:
  StoreRaiser(StoreOp store, ParallelOp loop)
      : store(store), loop(loop), b(store) {}

  void run();

private:
  LoadOp getElement(Value value) const;
  scf::IfOp getChoice(Value value) const;
  bool mayBeElement(Value value) const;
  Value repeat(Block *arm, Value isTaken);

  StoreOp store;
  ParallelOp loop;
  KernelBuilder b;
  IRMapping mapping;
};

} // namespace

LoadOp StoreRaiser::getElement(Value value) const {
  auto load = value.getDefiningOp<LoadOp>();
  return load && !isDefinedOutside(value, loop) &&
                 getScope(load.getBuffer()) == Scope::Global
             ? load
             : LoadOp();
}

/// The branch that only chooses `value`.
scf::IfOp StoreRaiser::getChoice(Value value) const {
  auto branch = value.getDefiningOp<scf::IfOp>();
  return branch && branch.getNumResults() == 1 &&
                 !isDefinedOutside(value, loop) &&
                 wouldOpBeTriviallyDead(branch)
             ? branch
             : scf::IfOp();
}

bool StoreRaiser::mayBeElement(Value value) const {
  scf::IfOp choice = getChoice(value);
  return choice ? mayBeElement(choice.thenYield().getOperand(0)) ||
                      mayBeElement(choice.elseYield().getOperand(0))
                : static_cast<bool>(getElement(value));
}

/// Repeats `arm` outside its branch, reading memory only where `isTaken` holds.
/// Returns what the original yields.
Value StoreRaiser::repeat(Block *arm, Value isTaken) {
  for (Operation &op : arm->without_terminator()) {
    Operation *repeated = b.clone(op, mapping);
    if (!isMemoryEffectFree(&op) && op.getNumResults() != 0 &&
        !isa<AllocOp>(op))
      mapping.map(op.getResults(), guard(repeated, isTaken).getResults());
  }
  return arm->getTerminator()->getOperand(0);
}

void StoreRaiser::run() {
  Value value = store.getValue();
  if (!mayBeElement(value))
    return;
  Value inside;
  Value padding;
  while (scf::IfOp choice = getChoice(value)) {
    Block *arm = choice.thenBlock();
    Block *other = choice.elseBlock();
    Value isTaken = mapping.lookupOrDefault(choice.getCondition());
    if (!mayBeElement(choice.thenYield().getOperand(0))) {
      std::swap(arm, other);
      isTaken = b.negate(isTaken);
    }
    Value otherwise = mapping.lookupOrDefault(
        repeat(other, b.both(inside, b.negate(isTaken))));
    // The outermost branch that is not taken decides the padding.
    if (!padding)
      padding = otherwise;
    else if (!isZeroBits(padding) || !isZeroBits(otherwise))
      padding = b.select(inside, otherwise, padding);
    inside = b.both(inside, isTaken);
    value = repeat(arm, inside);
  }
  LoadOp load = getElement(value);
  SmallVector<Value> from =
      llvm::map_to_vector(load.getIndices(), [&](Value index) {
        return mapping.lookupOrDefault(index);
      });
  CopyElementOp::create(b, mapping.lookupOrDefault(load.getBuffer()), from,
                        store.getBuffer(), store.getIndices(), inside,
                        padding && !isZeroBits(padding) ? padding : Value(),
                        load.getInBounds());
  store.erase();
}

/// Whether `loop` only fills a shared tile. Its reads may then be repeated at
/// its stores, since it writes nothing that it reads.
static bool onlyFillsTile(ParallelOp loop) {
  AllocOp tile = getOnlyWrittenTile(loop);
  return tile && llvm::none_of(getAccesses(loop), [&](const Access &access) {
           return access.reads && mayAlias(access.storage, tile);
         });
}

namespace {

struct RaiseCopiesPass : tile::impl::RaiseCopiesBase<RaiseCopiesPass> {
  void runOnOperation() override {
    for (ParallelOp loop : getOutermostLoops(getOperation())) {
      if (!isInPipeline(loop) || !onlyFillsTile(loop))
        continue;
      for (StoreOp store : collect<StoreOp>(loop))
        StoreRaiser(store, loop).run();
      eraseDeadOps(loop);
    }
  }
};

} // namespace
