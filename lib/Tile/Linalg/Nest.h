//===- Nest.h - A linalg op that can become a kernel ------------*- C++ -*-===//

#ifndef TILE_LINALG_NEST_H
#define TILE_LINALG_NEST_H

#include "Tile/IR/Ops.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::tile {

/// The loops of a linalg op, by the part that they play.
struct Nest {
  /// `c[m, n] += a[m, k] * b[k, n]`, repeated over every other loop.
  struct Gemm {
    OpOperand *a, *b;
    unsigned m, n, k;
  };

  /// Fails unless a kernel can give the op's meaning.
  static std::optional<Nest> match(Operation *op);

  /// The loop along which `operand` is contiguous, if there is one.
  std::optional<unsigned> getFastestLoop(OpOperand &operand);

  linalg::LinalgOp op;
  /// In the order of the first output's dimensions.
  SmallVector<unsigned> parallel;
  SmallVector<unsigned> reductions;
  std::optional<Gemm> gemm;
  /// Present if the body only combines one value into its one output.
  std::optional<Combiner> combiner;
  /// A `linalg.fill` of the output, whose value the kernel starts from instead.
  Operation *fill = nullptr;
};

/// Whether `op` is scalar `arith` or `math` that a program may hold.
bool isScalarArithmetic(Operation *op);

/// Whether a program can take a value of this type.
bool isParameterType(Type type);

/// Replaces the op and its fill with a `tile.kernel`. `matmulTile` is M, N, K.
void replaceWithKernel(Nest nest, ArrayRef<int64_t> matmulTile);

} // namespace mlir::tile

#endif // TILE_LINALG_NEST_H
