//===- FragmentUse.h - When an access can stay in registers -----*- C++ -*-===//
//
// An access to a fragment ties the fragment's layout to that of the loop around
// it: each thread must hold the elements that its iterations touch. That can be
// arranged if every index is
//
//   scale * (coordinate / divisor) + rest
//
// where `rest` is the same in all threads, and constant once loops are
// unrolled.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_GPU_LAYOUT_FRAGMENTUSE_H
#define TILE_LIB_GPU_LAYOUT_FRAGMENTUSE_H

#include "Tile/Analysis/Accesses.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

struct IndexForm {
  /// The loop's dimension, or `Digit::replicated` if the index has none.
  int dim = Digit::replicated;
  int64_t divisor = 1;
  int64_t scale = 1;
  int64_t constant = 0;
  /// The other terms of the rest: each a step, and the range that it spans.
  struct Addend {
    int64_t step;
    int64_t min;
    int64_t max;
  };
  SmallVector<Addend, 1> terms;

  /// Whether the index is just the coordinate.
  bool isPlain() const {
    return dim != Digit::replicated && divisor == 1 && scale == 1 &&
           constant == 0 && terms.empty();
  }
};

class FragmentUse {
public:
  enum class Kind : uint8_t { Read, Write, Reduce };

  /// `loop` is null for per-thread code.
  FragmentUse(const Access &access, ParallelOp loop, IndexAnalysis &analysis);
  /// An operand of an op with layout constraints.
  explicit FragmentUse(OpOperand &operand);

  /// The layout that the fragment needs if the loop has `layout`.
  std::optional<Layout> inferFragmentLayout(const Layout &layout) const;

  /// A layout for the loop if the fragment has `layout`. It is a guess, which
  /// `inferFragmentLayout` must confirm.
  std::optional<Layout> inferLoopLayout(const Layout &layout) const;

  /// Whether some index follows the loop's dimension `dim`.
  bool follows(int dim) const;

  /// How many iterations in a row along `dim` touch the same element.
  int64_t getDivisor(int dim) const;

  Operation *op;
  Operation *fragment;
  Kind kind = Kind::Read;
  /// False if an index has no such form.
  bool isRegular = true;
  SmallVector<IndexForm, 2> forms;
  unsigned loopRank = 0;
  /// For an op with layout constraints: the operand's number, and whether a
  /// copy in shared memory will not do.
  unsigned operand = 0;
  bool needsRegisters = false;
};

/// Whether the op that has `operand` cannot take a shared tile there.
bool mustBeFragment(OpOperand &operand);

inline bool isFragment(const Access &access) {
  return getScope(access.storage) == Scope::Fragment;
}

/// The counters of serial loops that `value` depends on.
SetVector<scf::ForOp> getCountersBehind(Value value);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_LAYOUT_FRAGMENTUSE_H
