//===- Spelling.h - What descriptions of instructions share -----*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_IR_SPELLING_H
#define TILE_LIB_GPU_NVIDIA_IR_SPELLING_H

#include "Tile/GPU/NVIDIA/IR/PTX.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile::ptx {

/// PTX's name for the type of a GEMM operand or of an 8-bit float.
inline std::string spell(Type type) {
  if (type.isInteger())
    return type.isUnsignedInteger() ? "u8" : "s8";
  if (type.isFloat(8))
    return isa<Float8E5M2Type>(type) ? "e5m2" : "e4m3";
  if (type.isF16())
    return "f16";
  return type.isBF16() ? "bf16" : "tf32";
}

inline Value buildI32(ImplicitLocOpBuilder &b, int64_t value) {
  return LLVM::ConstantOp::create(b, b.getI32Type(), value);
}

/// Builds an upstream op that has no operands and no result.
template <typename Op, typename... Attributes>
Instruction::NVVMBuilder plain(Attributes... attributes) {
  return [=](ImplicitLocOpBuilder &b, ValueRange) {
    Op::create(b, attributes...);
    return Value();
  };
}

} // namespace mlir::tile::ptx

#endif // TILE_LIB_GPU_NVIDIA_IR_SPELLING_H
