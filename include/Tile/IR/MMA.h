//===- MMA.h - The tensor-core instruction of a GEMM ------------*- C++ -*-===//
//
// --tile-gpu-select-mma records an instruction on each `tile.gemm`, and
// --tile-gpu-assign-layouts records how the warps split C:
//
//   tile.gemm %a, %b, %c mma(#tile_nvidia.mma_sync<k = 16, a = f16, b = f16>)
//       split(2, 2, 1)
//
// Later passes read both, and never choose again.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_MMA_H
#define TILE_IR_MMA_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// The matrices of a GEMM, in the order of its operands.
enum class GemmOperand : uint8_t { A, B, C };

struct MMAShape {
  int64_t m;
  int64_t n;
  int64_t k;
};

/// C as a grid of equal parts, one for each group of threads that issues an
/// instruction. Each part is computed `repeats` times, where groups are spare.
struct WarpSplit {
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t repeats = 1;

  int64_t getGroupCount() const { return rows * columns * repeats; }
};

/// What one access reads of a shared tile: aligned runs of bytes, from
/// consecutive rows.
struct MatrixLoad {
  int64_t rows;
  int64_t rowBytes;
};

} // namespace mlir::tile

#include "Tile/IR/MMA.h.inc"

namespace mlir::tile {

inline OpOperand &getMatrixMutable(GemmOp op, GemmOperand operand) {
  return op->getOpOperand(llvm::to_underlying(operand));
}

inline Value getMatrix(GemmOp op, GemmOperand operand) {
  return getMatrixMutable(op, operand).get();
}

/// The dimension of A or B that is K.
int getKDim(GemmOp op, GemmOperand operand);

/// Null until an instruction is selected.
MMAAttrInterface getInstruction(GemmOp op);

/// Why `instruction` cannot do `op`, in the author's terms. Nothing if it can,
/// once the operands are in scopes that it accepts and C has its type.
std::optional<std::string> findMisfit(GemmOp op, MMAAttrInterface instruction);

/// The split that `op` records, which it must.
WarpSplit getWarpSplit(GemmOp op);

/// The layout of an operand under the instruction and split that `op` records.
Layout getOperandLayout(GemmOp op, GemmOperand operand);

/// Checks what `op` records against its operands.
LogicalResult verifyInstruction(GemmOp op);

} // namespace mlir::tile

#endif // TILE_IR_MMA_H
