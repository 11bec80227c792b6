//===- NarrowFloats.cpp - Convert floats of 8 and 16 bits -----------------===//

#include "Tile/Numerics/NarrowFloats.h"
#include "FloatFormats.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::buildDecodedFloat(OpBuilder &builder, Location loc,
                              TargetAttr target, Value narrow) {
  numerics::FormulaContext where{builder, loc, target};
  return numerics::decodeFloat({where, narrow});
}

Value tile::buildEncodedFloat(OpBuilder &builder, Location loc,
                              TargetAttr target, Value wide, FloatType narrow) {
  numerics::FormulaContext where{builder, loc, target};
  return numerics::encodeFloat({where, wide}, narrow);
}
