//===- Intrinsics.cpp - The instructions behind CUDA's intrinsics ---------===//

#include "Intrinsics.h"
#include "Spelling.h"
#include "Tile/GPU/NVIDIA/IR/Instructions.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::ptx;

/// Upstream has no op for these. Neither LLVM nor ptxas fuses an instruction
/// that names its rounding.
std::optional<Instruction> ptx::describe(IEEEOp op) {
  static constexpr StringLiteral modifiers[] = {"rn", "rz", "rp", "rm"};
  static constexpr StringLiteral names[] = {"a", "b", "c"};
  auto type = dyn_cast<FloatType>(op.getType());
  if (!type || (type.getWidth() == 16 && op.getKind() != IEEEKind::Fma))
    return std::nullopt;
  std::string suffix =
      type.isBF16() ? "bf16" : "f" + std::to_string(type.getWidth());
  StringRef kind = stringifyIEEEKind(op.getKind());
  Instruction instruction(
      kind + "_" + stringifyRoundingDirection(op.getDirection()) + "_" + suffix,
      kind + "." + modifiers[static_cast<unsigned>(op.getDirection())] + "." +
          suffix + " $result");
  instruction.add("result", Result());
  for (auto [name, value] : llvm::zip(names, op.getValues())) {
    instruction.text += ", $" + name.str();
    instruction.add(name, Input{value});
  }
  instruction.text += ";";
  return instruction;
}

std::optional<Instruction> ptx::describe(MemoryFenceOp op) {
  switch (op.getScope()) {
  case FenceScope::Block:
    return Instruction::builtIn("__threadfence_block",
                                plain<NVVM::MembarOp>(NVVM::MemScopeKind::CTA));
  case FenceScope::Device:
    return Instruction::builtIn("__threadfence",
                                plain<NVVM::MembarOp>(NVVM::MemScopeKind::GPU));
  case FenceScope::System:
    return Instruction::builtIn("__threadfence_system",
                                plain<NVVM::MembarOp>(NVVM::MemScopeKind::SYS));
  }
  llvm_unreachable("unknown scope");
}

Synchronization MatchSyncOp::getSynchronization() {
  return Synchronization::exchange(Peers::Warp);
}

std::optional<Instruction> MatchSyncOp::getInstruction() {
  auto build = [](ImplicitLocOpBuilder &b, ValueRange operands) -> Value {
    return NVVM::MatchSyncOp::create(b, b.getI32Type(), operands[0],
                                     operands[1], NVVM::MatchSyncKind::any);
  };
  return Instruction("warp_match", "")
      .add("result", Result())
      .add("mask", Input{getMask(), /*isUnsigned=*/true})
      .add("x", Input{getValue()})
      .withNVVM(build)
      .withCUDA("return __match_any_sync(mask, x);");
}
