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
// passes cannot tell the two apart. Where the other arm of a branch is not
// zero, the store moves into both arms.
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

  void run() {
    if (!mayBeElement(store.getValue()))
      return;
    raise(store.getValue());
    store.erase();
  }

private:
  LoadOp getElement(Value value) const;
  scf::IfOp getChoice(Value value) const;
  bool isElementOrZero(Value value) const;
  bool mayBeElement(Value value) const;
  void raise(Value value);
  void copy(Value value);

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

bool StoreRaiser::isElementOrZero(Value value) const {
  scf::IfOp choice = getChoice(value);
  return choice ? getZeroGuard(value) &&
                      isElementOrZero(choice.thenYield().getOperand(0))
                : static_cast<bool>(getElement(value));
}

bool StoreRaiser::mayBeElement(Value value) const {
  scf::IfOp choice = getChoice(value);
  return choice ? mayBeElement(choice.thenYield().getOperand(0)) ||
                      mayBeElement(choice.elseYield().getOperand(0))
                : static_cast<bool>(getElement(value));
}

/// Makes the zero guards around an element the condition of its copy. What they
/// hold is repeated outside them, and reads memory only under that condition.
void StoreRaiser::copy(Value value) {
  Value inside;
  while (scf::IfOp branch = getChoice(value)) {
    inside = b.both(inside, mapping.lookupOrDefault(branch.getCondition()));
    for (Operation &op : branch.thenBlock()->without_terminator()) {
      Operation *repeated = b.clone(op, mapping);
      if (!isMemoryEffectFree(&op) && op.getNumResults() != 0 &&
          !isa<AllocOp>(op))
        mapping.map(op.getResults(), guard(repeated, inside).getResults());
    }
    value = branch.thenYield().getOperand(0);
  }
  LoadOp load = getElement(value);
  SmallVector<Value> from =
      llvm::map_to_vector(load.getIndices(), [&](Value index) {
        return mapping.lookupOrDefault(index);
      });
  CopyElementOp::create(b, mapping.lookupOrDefault(load.getBuffer()), from,
                        store.getBuffer(), store.getIndices(), inside,
                        load.getInBounds());
}

void StoreRaiser::raise(Value value) {
  if (isElementOrZero(value)) {
    copy(value);
    return;
  }
  if (!mayBeElement(value)) {
    b.store(mapping.lookupOrDefault(value), store.getBuffer(),
            store.getIndices());
    return;
  }
  scf::IfOp choice = getChoice(value);
  auto branch = scf::IfOp::create(
      b, mapping.lookupOrDefault(choice.getCondition()), true);
  for (auto [from, to] :
       llvm::zip(choice->getRegions(), branch->getRegions())) {
    IRMapping outer = mapping;
    b.setInsertionPointToStart(&to.front());
    for (Operation &op : from.front().without_terminator())
      b.clone(op, mapping);
    raise(from.front().getTerminator()->getOperand(0));
    mapping = outer;
  }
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
