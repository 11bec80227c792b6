//===- MatrixLoads.cpp - When tensor cores read in blocks -----------------===//

#include "Layout/MatrixLoads.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Utils/Addressing.h"

using namespace mlir;
using namespace mlir::tile;

std::optional<MatrixLoad> tile::findMatrixLoad(GemmOp op, GemmOperand operand) {
  std::optional<MatrixLoad> load =
      getInstruction(op).getMatrixLoad(op, operand);
  Value region = getMatrix(op, operand);
  int64_t bytes = getElementBytes(region.getType());
  if (!load || bytes != getElementBytes(getStorage(region).getType()) ||
      !hasContiguousRows(region))
    return std::nullopt;
  int64_t width = load->rowBytes / bytes;
  auto slice = region.getDefiningOp<SliceOp>();
  auto tile = cast<MemRefType>((slice ? slice.getSource() : region).getType());
  bool isAligned = tile.getShape().back() % width == 0 &&
                   (!slice || getTrailingZeros(slice.getOrigin().back()) >=
                                  llvm::Log2_64(width));
  return isAligned ? load : std::nullopt;
}
