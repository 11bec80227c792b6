//===- NarrowFloats.h - Convert floats of 8 and 16 bits ---------*- C++ -*-===//

#ifndef TILE_NUMERICS_NARROWFLOATS_H
#define TILE_NUMERICS_NARROWFLOATS_H

#include "Tile/IR/Dialect.h"
#include "mlir/IR/Builders.h"

namespace mlir::tile {

/// Each emits, in place, mapped IR for `target` that converts between float32
/// and a narrow float.
Value buildDecodedFloat(OpBuilder &builder, Location loc, TargetAttr target,
                        Value narrow);
Value buildEncodedFloat(OpBuilder &builder, Location loc, TargetAttr target,
                        Value wide, FloatType narrow);

} // namespace mlir::tile

#endif // TILE_NUMERICS_NARROWFLOATS_H
