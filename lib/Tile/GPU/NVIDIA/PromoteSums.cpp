//===- PromoteSums.cpp - Add up 8-bit floats in float32 -------------------===//
//
// For 8-bit floats, `wgmma` keeps only about 14 bits of a sum, although the
// accumulator is float32. So
//
//   tile.gemm %a, %b, %c
//
// becomes, for each 128 of K, and for as many columns as registers allow,
//
//   tile.gemm %part_of_a, %part_of_b, %partial clear_accum(%true)
//   tile.parallel (%i, %j)  c[i, first + j] += partial[i, j]
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/PromoteSums.h"
#include "Tile/IR/MMA.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Gemms.h"
#include "Tile/Utils/Programs.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

/// The most of K that the tensor cores add up by themselves.
constexpr int64_t maxUnpromotedK = 128;

bool tile::needsPromotion(GemmOp op, bool startsAtZero) {
  return getElementTypeOrSelf(op.getA()).isFloat(8) && !allowsFastMath(op) &&
         (!startsAtZero || op.getK() > maxUnpromotedK);
}

/// `length` of K from `k`, for `count` rows of A or columns of B from `first`.
static Value buildPart(KernelBuilder &b, GemmOp op, GemmOperand operand,
                       int64_t first, int64_t count, int64_t k,
                       int64_t length) {
  Value matrix = getMatrix(op, operand);
  SmallVector<Value> at{b.i32(first), b.i32(first)};
  SmallVector<int64_t> shape{count, count};
  at[getKDim(op, operand)] = b.i32(k);
  shape[getKDim(op, operand)] = length;
  if (ArrayRef(shape) == cast<ShapedType>(matrix.getType()).getShape())
    return matrix;
  auto [tile, origin] = locate(b, matrix, at);
  SmallVector<int64_t> dims{0, 1};
  if (auto slice = matrix.getDefiningOp<SliceOp>())
    dims.assign(slice.getDims().begin(), slice.getDims().end());
  return SliceOp::create(
      b, SliceType::get(b.getContext(), shape, getElementTypeOrSelf(matrix)),
      tile, origin, dims, ValueRange());
}

SmallVector<GemmOp> tile::promoteSums(GemmOp op, int64_t columns) {
  KernelBuilder b(op);
  buildClearLoop(b, op);
  Value c = op.getC();
  int64_t rows = op.getC().getType().getDimSize(0);
  SmallVector<GemmOp> parts;
  for (int64_t k = 0; k < op.getK(); k += maxUnpromotedK) {
    int64_t length = std::min(maxUnpromotedK, op.getK() - k);
    for (int64_t first = 0; first < op.getC().getType().getDimSize(1);
         first += columns) {
      Value left = buildPart(b, op, GemmOperand::A, 0, rows, k, length);
      Value right = buildPart(b, op, GemmOperand::B, first, columns, k, length);
      Value partial = b.alloc({rows, columns}, b.getF32Type(), Scope::Fragment,
                              describe(c, "c") + "_partial");
      Value clears = b.boolean(true);
      parts.push_back(cast<GemmOp>(b.clone(*op)));
      parts.back()->setOperands({left, right, partial, clears});
      b.parallel({b.number(rows), b.number(columns)}, [&](ValueRange at) {
        SmallVector<Value> place{at[0], b.add(at[1], b.number(first))};
        Value sum = b.load(c, place);
        b.store(arith::AddFOp::create(b, sum, b.load(partial, at)), c, place);
      });
    }
  }
  op.erase();
  return parts;
}
