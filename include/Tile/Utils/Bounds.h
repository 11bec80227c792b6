//===- Bounds.h - Whether an element lies in its region ---------*- C++ -*-===//
//
// Each condition is built at the builder's insertion point. It leaves out what
// can be proven there, and is null if that is everything.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UTILS_BOUNDS_H
#define TILE_UTILS_BOUNDS_H

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// The conditions, one for each dimension that needs one, under which `indices`
/// are inside `buffer`. They count only where `given`, if there is one, holds.
SmallVector<Value> buildIndexChecks(KernelBuilder &b, IndexAnalysis &analysis,
                                    Value buffer, ValueRange indices,
                                    Value given = {});

/// Whether `given` holds, and `indices` are inside `buffer`.
Value buildIsInsideBuffer(KernelBuilder &b, IndexAnalysis &analysis,
                          Value buffer, ValueRange indices, Value given = {});

/// Whether the element `at` comes before the end of `region`, if that is a
/// slice. Run-time sizes need not agree between the operands of an op.
Value buildIsInsideSlice(KernelBuilder &b, IndexAnalysis &analysis,
                         Value region, ValueRange at);

/// The extents of a plain copy, which pads a destination of constant size.
SmallVector<OpFoldResult> getPaddedExtents(Value source, Value dest);

} // namespace mlir::tile

#endif // TILE_UTILS_BOUNDS_H
