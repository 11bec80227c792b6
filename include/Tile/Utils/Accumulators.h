//===- Accumulators.h - The type that a reduction works in ------*- C++ -*-===//

#ifndef TILE_UTILS_ACCUMULATORS_H
#define TILE_UTILS_ACCUMULATORS_H

#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Whether `type` is a float of under 32 bits, or a vector of them.
bool isNarrowFloat(Type type);

/// The element type in which a reduction or a scan combines elements of
/// `source`, before it casts each result to `dest`. That is `dest`, unless sums
/// would round there, or casts to it would change the order of the elements.
Type getAccumulatorType(Combiner combiner, Type source, Type dest);

/// The value that `combiner` ignores exactly. Unlike the identity that starts a
/// reduction, it leaves a negative zero and a NaN as they are.
Value buildNeutral(KernelBuilder &b, Combiner combiner, Type element);

} // namespace mlir::tile

#endif // TILE_UTILS_ACCUMULATORS_H
