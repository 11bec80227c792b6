//===- Masks.cpp - Masked accesses that a CPU has no instruction for ------===//
//
// LLVM would give each lane a branch of its own, which is slow to compile and
// slow even when every lane is set. Here a full mask takes a plain access, and
// any other goes through a slot on the stack, in a loop over its set lanes.
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

static bool needsExpansion(TargetAttr target, VectorType type, Value offset,
                           Value mask) {
  // LLVM's own code is good for a known mask or a few lanes.
  if (!mask || matchPattern(mask, m_Constant()) ||
      isa<VectorType>(offset.getType()) || type.getNumElements() <= 4)
    return false;
  return !target.hasFeature(getElementBytes(type) >= 4 ? "avx2" : "avx512bw");
}

namespace {

struct Place {
  Value buffer;
  Value offset;
};

/// Emits the choice between the two paths in front of an access, and leaves the
/// builder on the path for a partial mask.
class Expansion {
public:
  Expansion(Operation *op, VectorType type, Value mask)
      : b(op->getLoc(), op), type(type) {
    bits =
        LLVM::BitcastOp::create(b, b.getIntegerType(type.getDimSize(0)), mask);
    Value isFull =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, bits, constant(-1));
    choice = scf::IfOp::create(b, op->getResultTypes(), isFull,
                               /*withElseRegion=*/true);
    b.setInsertionPointToStart(choice.elseBlock());
    slot = {memref::AllocaOp::create(
                b, MemRefType::get(type.getShape(), type.getElementType())),
            arith::ConstantIntOp::create(b, 0, 32)};
  }

  void expand(ReadOp op) {
    Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(type));
    WriteOp::create(b, zeros, slot.buffer, slot.offset);
    copyLanes({op.getBuffer(), op.getOffset()}, slot);
    scf::YieldOp::create(b, readSlot());
    op.replaceAllUsesWith(choice);
    b.setInsertionPointToStart(choice.thenBlock());
    op->moveBefore(scf::YieldOp::create(b, op.getResult()));
    op.getMaskMutable().clear();
  }

  void expand(WriteOp op) {
    WriteOp::create(b, op.getValue(), slot.buffer, slot.offset);
    copyLanes(slot, {op.getBuffer(), op.getOffset()});
    op->moveBefore(choice.thenYield());
    op.getMaskMutable().clear();
  }

private:
  Value readSlot() { return ReadOp::create(b, type, slot.buffer, slot.offset); }

  Value constant(int64_t value) {
    return arith::ConstantIntOp::create(b, bits.getType(), value);
  }

  Value getOffset(Place place, Value lane) {
    Value step = convertScalarToDtype(
        b, b.getLoc(), lane, place.offset.getType(), /*isUnsignedCast=*/true);
    return arith::AddIOp::create(b, place.offset, step);
  }

  void copyLanes(Place from, Place to) {
    Value zero = constant(0);
    auto anyLeft = [&](OpBuilder &builder, Location loc, ValueRange left) {
      Value any = arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne,
                                        left[0], zero);
      scf::ConditionOp::create(builder, loc, any, left);
    };
    auto copyLowest = [&](OpBuilder &body, Location, ValueRange left) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(body.getInsertionBlock());
      Value lane = LLVM::CountTrailingZerosOp::create(
          b, bits.getType(), left[0], /*is_zero_poison=*/true);
      Value value = ReadOp::create(b, type.getElementType(), from.buffer,
                                   getOffset(from, lane));
      WriteOp::create(b, value, to.buffer, getOffset(to, lane));
      Value below = arith::SubIOp::create(b, left[0], constant(1));
      scf::YieldOp::create(
          b, arith::AndIOp::create(b, left[0], below).getResult());
    };
    scf::WhileOp::create(b, bits.getType(), bits, anyLeft, copyLowest);
  }

  ImplicitLocOpBuilder b;
  VectorType type;
  Value bits;
  scf::IfOp choice;
  Place slot;
};

} // namespace

void tile::expandMasks(FunctionOpInterface function) {
  TargetAttr target = TargetAttr::lookup(function);
  auto visit = [&](auto op, Type valueType) {
    auto type = dyn_cast<VectorType>(valueType);
    if (needsExpansion(target, type, op.getOffset(), op.getMask()))
      Expansion(op, type, op.getMask()).expand(op);
  };
  function->walk([&](ReadOp op) { visit(op, op.getType()); });
  function->walk([&](WriteOp op) { visit(op, op.getValue().getType()); });
}
