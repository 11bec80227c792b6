//===- FlattenAccesses.cpp - Turn indices into offsets --------------------===//
//
// Before:
//   %x = tile.load %X[%i, %j] in_bounds : memref<4x7xf32>
// After:
//   %x = tile_machine.read %X[%i * 7 + %j] : memref<4x7xf32> -> f32
//
// Runs after --tile-resolve-signature and --tile-guard-accesses: an offset
// cannot be checked in each dimension.
//
//===----------------------------------------------------------------------===//

#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::tile {
#define GEN_PASS_DEF_FLATTENACCESSES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// What does to a byte, as an unsigned number, what `combiner` does to a bool.
static Combiner getByteCombiner(Combiner combiner) {
  switch (combiner) {
  case Combiner::Add:
  case Combiner::Max:
  case Combiner::Maximum:
    return Combiner::Or;
  case Combiner::And:
  case Combiner::Minimum:
    return Combiner::Min;
  default:
    return combiner;
  }
}

static Value flattenAtomic(KernelBuilder &b, CombineOpInterface op,
                           Value offset) {
  Value buffer = op.getBuffer();
  Type element = getElementTypeOrSelf(buffer);
  // One CPU core runs a whole block, so nothing else can touch its tiles.
  Scope scope = getScope(buffer);
  if (scope == Scope::Local ||
      (scope != Scope::Global && !TargetAttr::lookup(op).isGPU())) {
    Value old = buildRead(b, buffer, offset);
    buildWrite(b, b.combine(op.getCombiner(), element, old, op.getValue()),
               buffer, offset);
    return old;
  }
  auto atomic = dyn_cast<AtomicOp>(*op);
  MemoryOrder order = atomic ? atomic.getOrder() : MemoryOrder::Relaxed;
  if (element.isInteger(1)) {
    Value old = UpdateOp::create(
        b, getByteCombiner(op.getCombiner()),
        b.convert(op.getValue(), element, b.getI8Type()), getStorage(buffer),
        offset, order, /*isUnsigned=*/true);
    return b.convert(old, b.getI8Type(), element);
  }
  return UpdateOp::create(b, op.getCombiner(), op.getValue(),
                          getStorage(buffer), offset, order,
                          element.isUnsignedInteger());
}

static LogicalResult flatten(AccessOpInterface access) {
  Value buffer = access.getBuffer();
  if (failed(requireSizes(access)))
    return failure();
  if (!access.getInBounds() && getScope(buffer) == Scope::Global)
    return access.emitOpError("needs --tile-guard-accesses first");
  auto update = dyn_cast<CombineOpInterface>(*access);
  if (update && update.getIssuer() != Issuer::Thread)
    return access.emitOpError("needs --tile-lower-block-atomics first");

  KernelBuilder b(access);
  Value offset = buildOffset(b, buffer, access.getIndices());
  b.setLoc(access.getLoc());
  Value old;
  if (auto store = dyn_cast<StoreOp>(*access))
    buildWrite(b, store.getValue(), buffer, offset);
  else
    old = update ? flattenAtomic(b, update, offset)
                 : buildRead(b, buffer, offset);
  if (!access->use_empty())
    access->getResult(0).replaceAllUsesWith(old);
  access.erase();
  return success();
}

namespace {

struct FlattenAccessesPass
    : tile::impl::FlattenAccessesBase<FlattenAccessesPass> {
  void runOnOperation() override {
    for (AccessOpInterface access : collect<AccessOpInterface>(getOperation()))
      if (failed(flatten(access)))
        return signalPassFailure();
    // A pointer's offset is flat already, and has a type of its own.
    getOperation()->walk([](ExternOp call) {
      for (OpOperand &input : call.getInputsMutable())
        input.set(getStorage(input.get()));
    });
  }
};

} // namespace
