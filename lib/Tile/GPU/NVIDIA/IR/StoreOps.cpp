//===- StoreOps.cpp - The instructions of an epilogue ---------------------===//

#include "Tile/GPU/NVIDIA/IR/Instructions.h"
#include "Tile/IR/Buffers.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::ptx;

LogicalResult StoreMatrixOp::verify() {
  if (!llvm::is_contained({1U, 2U, 4U}, getCount()))
    return emitOpError("expects a count of 1, 2 or 4, but got ") << getCount();
  if (getRows() == 0 || getCount() % getRows() != 0)
    return emitOpError("cannot take ")
           << getCount() << " words evenly from " << getRows() << " rows";
  if (getScope(getSource()) != Scope::Local ||
      getScope(getDest()) != Scope::Shared)
    return emitOpError("expects to store from a local tile to a shared tile");
  MemRefType source = getSource().getType();
  if (source.getRank() != 2 || getElementBytes(source) != 2 ||
      source.getDimSize(1) % 2 != 0)
    return emitOpError("expects rows of pairs of 16-bit elements, but got ")
           << source;
  return success();
}

Synchronization StoreMatrixOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

std::optional<Instruction> StoreMatrixOp::getInstruction() {
  bool transposes = getTranspose();
  Registers from{getSource(), getSourceOffset(), Access::Read, {}};
  from.pitch = getSource().getType().getDimSize(1) / 2;
  for (unsigned row = 0; row < getRows(); ++row)
    for (unsigned word = 0; word < getCount() / getRows(); ++word)
      from.words.push_back({word, row});

  auto build = [=](ImplicitLocOpBuilder &b, ValueRange operands) {
    NVVM::StMatrixOp::create(b, operands.front(), operands.drop_front(),
                             transposes ? NVVM::MMALayout::col
                                        : NVVM::MMALayout::row,
                             b.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8),
                             NVVM::LdStMatrixEltType::B16);
    return Value();
  };
  std::string name =
      "stmatrix_x" + std::to_string(getCount()) + (transposes ? "_trans" : "");
  if (getRows() > 1)
    name += "_from_" + std::to_string(getRows()) + "_rows";
  return Instruction(name, "stmatrix.sync.aligned.m8n8.x" + Twine(getCount()) +
                               (transposes ? ".trans" : "") +
                               ".shared.b16 [$row], $from;")
      .add("row", Address{getDest(), getDestOffset(), Space::Shared})
      .add("from", from)
      .withNVVM(build)
      .since(90);
}

Synchronization BulkCommitOp::getSynchronization() {
  return Synchronization::fence();
}

std::optional<Instruction> BulkCommitOp::getInstruction() {
  return Instruction("bulk_commit", "cp.async.bulk.commit_group;")
      .withNVVM([](ImplicitLocOpBuilder &b, ValueRange) {
        NVVM::CpAsyncBulkCommitGroupOp::create(b);
        return Value();
      })
      .since(90);
}

/// It is no `complete()`, which would have barriers placed for every kind of
/// asynchronous access. The pass that places the wait adds its barrier too.
Synchronization BulkWaitOp::getSynchronization() {
  return Synchronization::fence();
}

std::optional<Instruction> BulkWaitOp::getInstruction() {
  bool isRead = getRead();
  return Instruction(isRead ? "bulk_wait_until_read" : "bulk_wait",
                     isRead ? "cp.async.bulk.wait_group.read 0;"
                            : "cp.async.bulk.wait_group 0;")
      .withNVVM([=](ImplicitLocOpBuilder &b, ValueRange) {
        NVVM::CpAsyncBulkWaitGroupOp::create(
            b, 0, isRead ? b.getUnitAttr() : UnitAttr());
        return Value();
      })
      .since(90);
}
