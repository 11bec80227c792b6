//===- Gemm.h - A GEMM on one core ------------------------------*- C++ -*-===//
//
// A GEMM is computed in *words*: one float or integer, or the two or four
// narrow values that a dot-product instruction takes from each lane. B is
// packed into panels a few vectors wide. A micro-kernel keeps a few rows of C
// for one panel in registers, and broadcasts words of A against it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CPU_GEMM_GEMM_H
#define TILE_LIB_CPU_GEMM_GEMM_H

#include "Tile/IR/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// How a GEMM maps onto the target's registers.
struct GemmPlan {
  GemmPlan(GemmOp op, TargetAttr target);

  int64_t m;
  int64_t n;
  int64_t k;
  /// The instruction, if a word holds several elements.
  std::optional<DotKind> dot;
  /// What A's and B's elements become, and how many make a word.
  Type element;
  int64_t group = 1;
  Type word;
  Type accumulator;
  /// Whether A is offset by 128, because the instruction takes it unsigned.
  bool isBiased = false;

  int64_t lanes;
  int64_t panelVectors;
  int64_t maxRows;

  int64_t getKWords() const { return llvm::divideCeilSigned(k, group); }
  int64_t getPanelWidth() const { return panelVectors * lanes; }
  int64_t getPanelCount() const {
    return llvm::divideCeilSigned(n, getPanelWidth());
  }
};

/// Builds the load of a word of A, given its row and its place along K.
using WordLoader = std::function<Value(KernelBuilder &, Value, Value)>;

/// Prepares A. Where it already has the right type it is read in place, and if
/// it is a plain copy of a tensor, from that tensor.
WordLoader packLeft(GemmOp op, const GemmPlan &plan);

/// Packs B into a tile of words: panels by K by the panel's width.
Value packRight(GemmOp op, const GemmPlan &plan);

/// The one store, directly in a parallel loop, that last wrote the whole of
/// `tile` before `user`, each iteration its own element. Null if there is none.
StoreOp findWholeStore(Value tile, Operation *user);

/// Spreads prefetches of what the next trip of the loop around a GEMM will
/// read over the GEMM's micro-kernels.
class TripPrefetcher {
public:
  /// Finds the reads that come before `op`, back to an earlier GEMM.
  explicit TripPrefetcher(GemmOp op);

  /// Builds the place of micro-kernel `number`, of `total`. The result emits
  /// the prefetches of one of its `steps`.
  std::function<void(KernelBuilder &, Value)>
  getShare(KernelBuilder &b, Value number, int64_t total, int64_t steps) const;

private:
  /// Rows of consecutive bytes in a tensor.
  struct Rows {
    Value tensor;
    Value start;
    Value pitch;
    int64_t count;
    int64_t bytes;
  };

  void add(KernelBuilder &b, LoadOp load, ParallelOp copy, scf::ForOp loop);

  SmallVector<Rows> regions;
};

} // namespace mlir::tile

#endif // TILE_LIB_CPU_GEMM_GEMM_H
