//===- Reductions.cpp - When contributions may wait -----------------------===//

#include "Tile/Analysis/Reductions.h"
#include "Tile/Analysis/Accesses.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::areCommuting(AccumulateOp lhs, AccumulateOp rhs) {
  return lhs && rhs && lhs.getCombiner() == rhs.getCombiner() &&
         getStorage(lhs.getBuffer()) == getStorage(rhs.getBuffer()) &&
         lhs.getBuffer().getType().getElementType() ==
             rhs.getBuffer().getType().getElementType();
}

bool tile::isReductionOver(AccumulateOp op, ParallelOp loop) {
  Value storage = getStorage(op.getBuffer());
  return isDefinedOutside(op.getBuffer(), loop) &&
         llvm::all_of(getAccesses(loop), [&](const Access &other) {
           return other.storage != storage ||
                  areCommuting(op, dyn_cast<AccumulateOp>(other.op));
         });
}
