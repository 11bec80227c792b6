//===- LayoutCode.h - A layout's arithmetic, as IR --------------*- C++ -*-===//

#ifndef TILE_LIB_GPU_LAYOUT_LAYOUTCODE_H
#define TILE_LIB_GPU_LAYOUT_LAYOUTCODE_H

#include "Tile/IR/OpLayouts.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// `Layout::getThreadOffset` of the thread numbered `rank`.
Value buildThreadOffset(KernelBuilder &b, const Layout &layout, int dim,
                        Value rank);

/// `Layout::getLocalOffset`, and its inverse.
Value buildLocalOffset(KernelBuilder &b, const Layout &layout, int dim,
                       Value local);
Value buildLocalIndex(KernelBuilder &b, const Layout &layout, int dim,
                      Value offset);

/// Whether this thread is the first of those that hold the same elements. Null
/// if there are no others.
Value buildIsOriginal(KernelBuilder &b, const Layout &layout, Value rank);

/// A loop that the exits unroll, or just its body if it has one trip.
void unrolled(KernelBuilder &b, int64_t trips, const Twine &name,
              function_ref<void(Value)> body);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_LAYOUTCODE_H
