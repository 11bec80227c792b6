//===- Buffers.cpp - What a buffer value stands for -----------------------===//

#include "Tile/IR/Buffers.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::getStorage(Value region) {
  while (auto view = region.getDefiningOp<ViewLikeOpInterface>())
    region = view.getViewSource();
  return region;
}

bool tile::mustStayRowMajor(Value tile) {
  return llvm::any_of(tile.getUsers(), llvm::IsaPred<ViewOp, ExternOp>);
}

Scope tile::getScope(Value region) {
  auto type = dyn_cast<MemRefType>(getStorage(region).getType());
  return type ? getScope(type) : Scope::Global;
}

BindOp tile::getBinding(Value tensor) {
  for (Operation *user : tensor.getUsers())
    if (auto bind = dyn_cast<BindOp>(user))
      return bind;
  return {};
}

/// `entries`, with each `?` replaced by the next of `values`, or by null.
static SmallVector<OpFoldResult>
mix(MLIRContext *context, ArrayRef<int64_t> entries, ValueRange values) {
  SmallVector<OpFoldResult> mixed;
  size_t next = 0;
  for (int64_t entry : entries) {
    if (ShapedType::isStatic(entry))
      mixed.push_back(Builder(context).getIndexAttr(entry));
    else
      mixed.push_back(next < values.size() ? values[next++] : OpFoldResult());
  }
  return mixed;
}

SmallVector<OpFoldResult> tile::getSizes(Value region) {
  auto type = cast<ShapedType>(region.getType());
  Operation *source = region.getDefiningOp();
  if (!source && !type.hasStaticShape())
    source = getBinding(region);
  ValueRange sizes;
  if (source)
    llvm::TypeSwitch<Operation *>(source)
        .Case<AllocDynamicOp, BindOp, EmptyOp, SliceOp, TensorAtOp, ViewOp>(
            [&](auto op) { sizes = op.getSizes(); });
  return mix(region.getContext(), type.getShape(), sizes);
}

int64_t tile::getTileBytes(Value tile) {
  return cast<ShapedType>(tile.getType()).getNumElements() *
         getElementBytes(tile.getType());
}

SmallVector<OpFoldResult> tile::getDeclaredStrides(Value buffer) {
  auto layout = dyn_cast<StridedLayoutAttr>(
      cast<MemRefType>(buffer.getType()).getLayout());
  if (!layout)
    return {};
  if (auto tensor = buffer.getDefiningOp<TensorAtOp>())
    return mix(buffer.getContext(), layout.getStrides(), tensor.getStrides());
  BindOp bind = getBinding(buffer);
  return mix(buffer.getContext(), layout.getStrides(),
             bind ? ValueRange(bind.getStrides()) : ValueRange());
}
