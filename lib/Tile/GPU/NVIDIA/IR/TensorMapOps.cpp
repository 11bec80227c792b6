//===- TensorMapOps.cpp - Tensors for the copy engine ---------------------===//

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/GPU/NVIDIA/IR/TensorMapLimits.h"
#include "Tile/IR/Buffers.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult TensorMapOp::verify() {
  MemRefType type = getTensor().getType();
  if (getScope(getTensor()) != Scope::Global || isSubByte(type))
    return emitOpError("expects a tensor whose elements are whole bytes");
  if (type.getRank() < 1 || type.getRank() > tensor_map::maxRank)
    return emitOpError("expects a tensor of 1 to ")
           << tensor_map::maxRank << " dimensions, but it has "
           << type.getRank();
  if (static_cast<int64_t>(getBox().size()) != type.getRank() ||
      llvm::any_of(getBox(), [](int64_t extent) {
        return extent < 1 || extent > tensor_map::maxBoxExtent;
      }))
    return emitOpError("expects the box to have an extent from 1 to ")
           << tensor_map::maxBoxExtent << " in each of the tensor's "
           << type.getRank() << " dimensions";
  if (!llvm::is_contained({0U, 32U, 64U, 128U}, getSwizzle()))
    return emitOpError("expects a swizzle of 32, 64 or 128 bytes, but got ")
           << getSwizzle();
  int64_t rowBytes = getBox().back() * getElementBytes(type);
  if (rowBytes % tensor_map::alignment != 0 ||
      (getSwizzle() != 0 && rowBytes > getSwizzle()))
    return emitOpError("expects the box's rows to be a multiple of ")
           << tensor_map::alignment
           << " bytes, and no longer than any swizzle, but they have "
           << rowBytes;
  return success();
}

std::optional<ptx::Instruction> PrefetchTensorMapOp::getInstruction() {
  return ptx::Instruction("prefetch_tensor_map", "prefetch.tensormap [$map];")
      .add("map", ptx::Input{getMap()})
      .since(90);
}
