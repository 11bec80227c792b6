//===- ExpandAtomics.cpp - Spell out the atomics that a machine lacks -----===//
//
// Before: any update of a scalar.
//   %old = tile_machine.update max %x, %X[%i : i32] : f32, memref<8xf32>
// After: only updates that are one instruction. Each other one calls a helper,
// which compares and swaps until no other thread has come between.
//   %at = tile_machine.element %X[%i : i32] : memref<8xf32> -> memref<1xf32>
//   %old = call @atomic_max_float32(%at, %x)
//
// Runs after the mapping, and before the other passes of this folder, which
// spell out the arithmetic in the helpers. The loops of CUDA and LLVM are no
// substitute: they start with a plain read, which races, or they touch the
// neighbour of a 16-bit element, or they call compiler-rt.
//
//===----------------------------------------------------------------------===//

#include "Helpers.h"
#include "PassIncludes.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Atomics.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDATOMICS
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static Value bitcast(KernelBuilder &b, Value value, Type type) {
  return b.createOrFold<arith::BitcastOp>(type, value);
}

static Type getBitsType(Type type) {
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

/// The type of what `op` updates, with its sign.
static Type getElementType(UpdateOp op) {
  if (!op.getIsUnsigned() || !op.getType().isInteger())
    return op.getType();
  return IntegerType::get(op.getContext(), op.getType().getIntOrFloatBitWidth(),
                          IntegerType::Unsigned);
}

static Value buildElement(KernelBuilder &b, Value buffer, Value offset,
                          Type type) {
  return ElementOp::create(b, MemRefType::get(1, type), buffer, offset);
}

/// Replaces the `bits` at `address` by `getNext` of them, and returns them.
static Value swapUntilDone(KernelBuilder &b, Value address, Type bits,
                           MemoryOrder order,
                           function_ref<Value(Value)> getNext) {
  Value first = AtomicReadOp::create(b, bits, address);
  auto loop = scf::WhileOp::create(b, bits, first);
  OpBuilder::InsertionGuard guard(b);
  Value expected =
      b.createBlock(&loop.getBefore(), {}, bits, withName(b.getLoc(), "old"))
          ->getArgument(0);
  Value seen = b.named(
      CompareSwapOp::create(b, address, expected, getNext(expected), order),
      "seen");
  scf::ConditionOp::create(
      b, b.compare(arith::CmpIPredicate::ne, seen, expected), seen);
  Block *retry = b.createBlock(&loop.getAfter(), {}, bits, b.getLoc());
  scf::YieldOp::create(b, retry->getArguments());
  return loop.getResult(0);
}

/// A GPU has no atomic on one byte, so this updates the aligned word around it.
static Value updateByte(KernelBuilder &b, UpdateOp op, Value address, Value x) {
  Type word = b.getI32Type();
  Value position = b.named(
      b.binary<arith::AndIOp>(
          b.resize(AddressOp::create(b, address).getResult(), word), b.i32(3)),
      "position");
  Value start =
      buildElement(b, address, b.sub(b.i32(0), position), x.getType());
  Value whole = b.named(buildElement(b, start, b.i32(0), word), "word");
  Value shift = b.named(b.mul(position, b.i32(8)), "shift");
  auto getByte = [&](Value bits) {
    return b.resize(b.binary<arith::ShRUIOp>(bits, shift), x.getType());
  };
  auto place = [&](Value byte) {
    return b.binary<arith::ShLIOp>(
        arith::ExtUIOp::create(b, word, byte).getResult(), shift);
  };
  auto invert = [&](Value bits) {
    return b.binary<arith::XOrIOp>(bits, b.constant(bits.getType(), -1));
  };

  Combiner combiner = op.getCombiner();
  if (llvm::is_contained({Combiner::And, Combiner::Or, Combiner::Xor},
                         combiner)) {
    Value bits =
        combiner == Combiner::And ? invert(place(invert(x))) : place(x);
    return getByte(UpdateOp::create(b, combiner, bits, whole, b.i32(0),
                                    MemoryOrder::Relaxed, false));
  }
  return getByte(swapUntilDone(b, whole, word, op.getOrder(), [&](Value bits) {
    Value old = b.named(getByte(bits), "byte");
    Value next = b.combine(combiner, getElementType(op), old, x);
    return b.binary<arith::XOrIOp>(bits,
                                   place(b.binary<arith::XOrIOp>(old, next)));
  }));
}

static Value update(KernelBuilder &b, UpdateOp op, Value address, Value x) {
  Type type = x.getType();
  if (isOnGPU(op) && type.isInteger(8))
    return updateByte(b, op, address, x);
  auto getNext = [&](Value bits) {
    Value next = b.combine(op.getCombiner(), getElementType(op),
                           bitcast(b, bits, type), x);
    return bitcast(b, next, bits.getType());
  };
  return bitcast(
      b, swapUntilDone(b, address, getBitsType(type), op.getOrder(), getNext),
      type);
}

static void replaceWithCall(UpdateOp op) {
  std::string name = "atomic_" + stringifyCombiner(op.getCombiner()).str() +
                     "_" + numerics::spell(op.getType(), !op.getIsUnsigned());
  if (op.getOrder() != MemoryOrder::Relaxed)
    name += "_" + stringifyMemoryOrder(op.getOrder()).str();

  KernelBuilder b(op);
  Value address =
      buildElement(b, op.getBuffer(), op.getOffset(), getElementType(op));
  func::FuncOp helper = numerics::getHelper(
      op, name, {address.getType(), op.getType()}, {"address", "x"},
      [&](OpBuilder &builder, ValueRange parameters) {
        KernelBuilder inside(builder.getUnknownLoc(), builder);
        return update(inside, op, parameters[0], parameters[1]);
      });
  op->replaceAllUsesWith(func::CallOp::create(
      b, op.getLoc(), helper, ValueRange{address, op.getValue()}));
  op.erase();
}

/// Makes `op` relaxed, between the fences that give it its order.
static void moveOrderToFences(UpdateOp op) {
  MemoryOrder order = op.getOrder();
  op.setOrder(MemoryOrder::Relaxed);
  KernelBuilder b(op);
  if (order != MemoryOrder::Acquire)
    AtomicFenceOp::create(b, order);
  b.setInsertionPointAfter(op);
  if (order != MemoryOrder::Release)
    AtomicFenceOp::create(b, MemoryOrder::Acquire);
}

/// One CPU core runs a whole block, so a fence for the block needs no code.
static void expandFence(MemoryFenceOp op) {
  if (TargetAttr::lookup(op).isGPU())
    return;
  KernelBuilder b(op);
  if (op.getScope() != FenceScope::Block)
    AtomicFenceOp::create(b, MemoryOrder::SeqCst);
  op.erase();
}

static void exchangeBits(UpdateOp op) {
  Type type = op.getType();
  KernelBuilder b(op);
  op.getValueMutable().assign(bitcast(b, op.getValue(), getBitsType(type)));
  op.getResult().setType(getBitsType(type));
  b.setInsertionPointAfter(op);
  auto old = arith::BitcastOp::create(b, type, op.getResult());
  op.getResult().replaceAllUsesExcept(old, old);
}

static LogicalResult expand(UpdateOp op) {
  Type type = op.getType();
  // --tile-erase-float8 refuses an 8-bit float.
  if (isa<VectorType>(type) || type.isFloat(8))
    return success();
  if (type.getIntOrFloatBitWidth() < 8)
    return op.emitOpError("cannot access memory as ") << type;
  if (op.getCombiner() != Combiner::Exchange &&
      failed(verifyCombiner(op, op.getCombiner(), type)))
    return failure();

  if (isOnGPU(op) && op.getOrder() != MemoryOrder::Relaxed)
    moveOrderToFences(op);
  if (op.getCombiner() == Combiner::Exchange && isa<FloatType>(type))
    exchangeBits(op);
  if (!hasInstruction(op))
    replaceWithCall(op);
  return success();
}

namespace {

struct ExpandAtomicsPass : tile::impl::ExpandAtomicsBase<ExpandAtomicsPass> {
  void runOnOperation() override {
    getOperation().walk(expandFence);
    SmallVector<UpdateOp> updates;
    getOperation().walk([&](UpdateOp op) { updates.push_back(op); });
    for (UpdateOp op : updates)
      if (failed(expand(op)))
        signalPassFailure();
  }
};

} // namespace
