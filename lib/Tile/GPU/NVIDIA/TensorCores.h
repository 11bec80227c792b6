//===- TensorCores.h - Matrix instructions and their layouts ----*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_TENSORCORES_H
#define TILE_LIB_GPU_NVIDIA_TENSORCORES_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// One `mma.sync` of 16 by 8 by `depth`.
struct MatrixInstruction {
  static constexpr int64_t rows = 16;
  static constexpr int64_t columns = 8;

  /// As `tile_nvidia.mma` names them.
  Type lhs;
  Type rhs;
  Type sum;
  int64_t depth = 0;
  /// How many elements of a factor make a 32-bit word.
  int64_t perWord = 0;

  /// How many words a lane holds of each row of a factor.
  int64_t getWords() const { return depth / perWord / 4; }
};

/// The instruction for `op` on its target. If there is none, `reason` says why.
std::optional<MatrixInstruction>
chooseInstruction(GemmOp op, std::string *reason = nullptr);

/// The grid of equal parts of C that warps take. Any other warps repeat them.
struct WarpSplit {
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t repeats = 1;
};

/// The splits of `op` among `threads` that keep the most warps busy; under
/// `full_row` and `full_col`, only the one that the policy asks for.
SmallVector<WarpSplit> getWarpSplits(GemmOp op, int64_t threads);

/// The split under which C has `layout`, if there is one.
std::optional<WarpSplit> findWarpSplit(GemmOp op, const Layout &layout);

/// The split of a product whose C has its layout.
WarpSplit getWarpSplit(GemmOp op);

/// A product's operands, by position.
enum class Operand : uint8_t { A, B, C };

inline Value getOperand(GemmOp op, Operand operand) {
  return op->getOperand(llvm::to_underlying(operand));
}

/// The dimension of a factor along which the product sums.
int getDepthDim(GemmOp op, Operand factor);

/// The layout in which tensor cores hold an operand.
Layout getOperandLayout(GemmOp op, Operand operand, WarpSplit split);

/// Whether `ldmatrix` can read a factor that is in shared memory.
bool canLoadMatrices(GemmOp op, Operand factor);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_TENSORCORES_H
