//===- Expander.h - Write one tile op as loops ------------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_EXPANDER_H
#define TILE_LIB_TRANSFORMS_EXPANDER_H

#include "Tile/Analysis/Accesses.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Bounds.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {

class Expander {
public:
  explicit Expander(Operation *op)
      : b(op), isPerThread(llvm::any_of(getAccesses(op), [](const Access &use) {
          return getScope(use.storage) == Scope::Local;
        })) {}

  void expand(CopyOp op);
  void expand(FillOp op) { fill(op.getDest(), op.getValue()); }
  void expand(ReduceOp op);
  void expand(ScanOp op);
  void expand(GemmOp op);

  /// Cuts each access at the end of its slice, and at the edge of its tile.
  void guardAccesses();

  bool hasFailed = false;

private:
  /// A parallel loop, or serial ones for a thread's own work.
  void forEach(ArrayRef<OpFoldResult> extents,
               function_ref<void(ValueRange)> body);

  /// Builds an access to the element `at` of a buffer or slice.
  template <typename Op, typename... Leading>
  Op access(Value region, ValueRange at, Leading... leading);
  Value load(Value region, ValueRange at, Type as) {
    return b.convert(access<LoadOp>(region, at), getElementTypeOrSelf(region),
                     as);
  }

  Value allocLike(Value region, Type element);
  Value detach(Value source, Value dest, Value padding = {});
  Value copyAside(Value source, Value padding = {});
  void fill(Value dest, Value value);
  /// The element `at` of `source`, or `padding` outside the source's buffer.
  Value loadPadded(Value source, ValueRange at, Value padding);
  void copy(Value source, Value dest, std::optional<Combiner> atomic = {},
            Value padding = {});
  void move(SliceOp source, SliceOp dest, std::optional<Combiner> atomic,
            Value padding);
  /// Whether `region` is a tile, or a slice that lies inside one.
  static bool isInsideTile(Value region);
  void multiply(GemmOp op);
  /// The element `at` of a reduction's source, as it takes part.
  Value loadTerm(ReduceOp op, Value source, ValueRange at, Type as);
  Value buildIdentity(ReduceOp op, Type element);
  void reduceSerially(ReduceOp op, Value source, Type element);

  KernelBuilder b;
  bool isPerThread;
  SmallVector<AccessOpInterface> tileAccesses;
  /// Accesses, each with a condition for its being inside its slice.
  SmallVector<std::pair<Operation *, Value>> sliceChecks;
};

template <typename Op, typename... Leading>
Op Expander::access(Value region, ValueRange at, Leading... leading) {
  auto [buffer, indices] = locate(b, region, at);
  IndexAnalysis analysis;
  Value isInside = buildIsInsideSlice(b, analysis, region, at);
  auto op = Op::create(b, leading..., buffer, indices);
  if (isInside)
    sliceChecks.emplace_back(op, isInside);
  if (getScope(region) != Scope::Global)
    tileAccesses.push_back(op);
  return op;
}

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_EXPANDER_H
