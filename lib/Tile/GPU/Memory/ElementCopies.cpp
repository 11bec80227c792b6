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

void tile::expandToLoadAndStore(CopyElementOp copy) {
  KernelBuilder b(copy);
  auto load = LoadOp::create(b, copy.getSource(), copy.getSourceIndices(),
                             copy.getInBounds());
  b.store(load, copy.getDest(), copy.getDestIndices());
  if (Value inside = copy.getInside()) {
    scf::IfOp branch = guard(load, inside);
    if (Value padding = copy.getPadding())
      branch.elseYield().setOperand(0, padding);
  }
  copy.erase();
}

void tile::reportSynchronous(Location loc, Value tile, const Twine &reason) {
  reportMissed(
      loc, "pipeline",
      describe(tile, "a tile") +
          " is copied ahead, but each thread waits for its part: " + reason);
}
