//===- Staging.cpp - Work on a copy of a tile -----------------------------===//

#include "Layout/Staging.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Gemms.h"

using namespace mlir;
using namespace mlir::tile;

ParallelOp tile::buildCopy(KernelBuilder &b, Value source, Value dest) {
  return b.forEach(getSizes(dest), [&](ValueRange at) {
    auto [from, fromIndices] = locate(b, source, at);
    auto [to, toIndices] = locate(b, dest, at);
    b.store(b.convert(b.load(from, fromIndices), getElementTypeOrSelf(source),
                      getElementTypeOrSelf(dest)),
            to, toIndices);
  });
}

Value tile::stage(Operation *anchor, Value region, Type element, Scope scope,
                  bool copyBack) {
  KernelBuilder b(anchor);
  Value copy =
      b.alloc(cast<ShapedType>(region.getType()).getShape(), element, scope,
              describe(getStorage(region), "tile") +
                  (scope == Scope::Shared ? "_shared" : "_staged"));
  auto gemm = dyn_cast<GemmOp>(anchor);
  bool isAccumulator = gemm && gemm.getC() == region;
  if (!isAccumulator || !gemm.alwaysClears()) {
    // The copy would read an accumulator that nothing has set, unless it is
    // cleared first.
    if (isAccumulator) {
      buildClearLoop(b, gemm);
      gemm.getClearAccumMutable().clear();
    }
    buildCopy(b, region, copy);
  }
  b.setInsertionPointAfter(anchor);
  if (copyBack)
    buildCopy(b, copy, region);
  return copy;
}

void tile::stageOperand(OpOperand &operand, Type element, Scope scope) {
  bool isWritten =
      llvm::any_of(getAccesses(operand.getOwner()), [&](const Access &access) {
        return access.writes && access.region == operand.get();
      });
  operand.set(
      stage(operand.getOwner(), operand.get(), element, scope, isWritten));
}

void tile::setScope(Value tile, Scope scope) {
  auto type = cast<MemRefType>(tile.getType());
  tile.setType(getTileType(type.getShape(), type.getElementType(), scope));
  if (auto alloc = tile.getDefiningOp<AllocOp>()) {
    alloc.removeLayoutAttr();
    alloc.removeOffsetAttr();
    alloc.removeArrayAttr();
  }
  for (Operation *user : tile.getUsers())
    if (auto view = dyn_cast<ViewOp>(user))
      setScope(view, scope);
}
