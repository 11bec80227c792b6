//===- ElementCopies.cpp - Copies as loads and stores ---------------------===//

#include "Memory/ElementCopies.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Remarks.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isZeroBits(Value value) {
  return isZeroInteger(value) || matchPattern(value, m_PosZeroFloat());
}

scf::IfOp tile::getZeroGuard(Value value) {
  auto branch = value.getDefiningOp<scf::IfOp>();
  return branch && branch.getNumResults() == 1 &&
                 wouldOpBeTriviallyDead(branch) &&
                 isZeroBits(branch.elseYield().getOperand(0))
             ? branch
             : scf::IfOp();
}

void tile::expandToLoadAndStore(CopyElementOp copy) {
  KernelBuilder b(copy);
  auto load = LoadOp::create(b, copy.getSource(), copy.getSourceIndices(),
                             copy.getInBounds());
  b.store(load, copy.getDest(), copy.getDestIndices());
  if (Value inside = copy.getInside())
    guard(load, inside);
  copy.erase();
}

void tile::reportSynchronous(Location loc, Value tile, const Twine &reason) {
  reportMissed(
      loc, "pipeline",
      describe(tile, "a tile") +
          " is copied ahead, but each thread waits for its part: " + reason);
}
