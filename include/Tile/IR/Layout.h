//===- Layout.h - Which thread holds which element --------------*- C++ -*-===//
//
// A thread's number is written in digits of any radix, least significant first.
// Each digit steps along one dimension, or along none and so replicates. The
// steps that the digits leave out are a thread's registers. With
//
//   4 x d1 * 2, 8 x d0, 2 x d0 * 16
//
// a 32 by 16 tile is spread over two warps as tensor cores want it:
//
//   row    = t / 4 % 8 + 16 * (t / 32)  +  8 * r0           r0 in [0, 2)
//   column = 2 * (t % 4)                +  r1 + 8 * r2      r1, r2 in [0, 2)
//
// and each thread keeps a 2 by 4 *local* tile, at [r0, r1 + 2 * r2]. A layout
// has no shape: registers repeat until they cover an extent, and what lies
// beyond it is padding.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_LAYOUT_H
#define TILE_IR_LAYOUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace mlir::tile {

inline constexpr int64_t warpSize = 32;

struct Digit {
  static constexpr int replicated = -1;

  int64_t size = 1;
  int dim = replicated;
  int64_t stride = 0;

  bool isReplicated() const { return dim == replicated; }
  bool operator==(const Digit &other) const {
    return size == other.size && dim == other.dim && stride == other.stride;
  }
};

inline llvm::hash_code hash_value(const Digit &digit) {
  return llvm::hash_combine(digit.size, digit.dim, digit.stride);
}

class Layout {
public:
  /// A run of `size` registers, `stride` apart.
  struct Run {
    int64_t size;
    int64_t stride;
  };

  /// One thread.
  Layout() = default;
  /// Neighbouring digits that continue each other are merged, so layouts are
  /// equal exactly when they place elements alike.
  explicit Layout(llvm::ArrayRef<Digit> digits);

  llvm::ArrayRef<Digit> getDigits() const { return digits; }
  bool operator==(const Layout &other) const { return digits == other.digits; }
  bool operator!=(const Layout &other) const { return !(*this == other); }

  /// Whether along each dimension the digits and registers count every index
  /// once. The rest of this class assumes so.
  bool isValid() const;

  int64_t getThreadCount() const;
  /// How many threads differ along `dim`, which may be `Digit::replicated`.
  int64_t getThreadsAlong(int dim) const;
  /// The extent along `dim` after which the layout repeats.
  int64_t getSpan(int dim) const;
  int64_t getLocalExtent(int dim, int64_t extent) const;
  /// The registers that cover `extent`, finest first.
  llvm::SmallVector<Run> getRegisters(int dim, int64_t extent) const;
  /// How many consecutive indices along `dim` a thread holds.
  int64_t getWidth(int dim, int64_t extent) const;

  /// An element's index along `dim` is the sum of these two.
  int64_t getThreadOffset(int dim, int64_t thread) const;
  int64_t getLocalOffset(int dim, int64_t local) const;

  /// The layout of the index `i / divisor` along `dim`, and of `i * factor`.
  /// Nothing if a thread's share would depend on its registers.
  std::optional<Layout> divide(int dim, int64_t divisor) const;
  Layout multiply(int dim, int64_t factor) const;

  /// Moves dimension `d` to `dims[d]`, which may be `Digit::replicated`.
  Layout rename(llvm::ArrayRef<int> dims) const;

  /// The digits, cut so that one starts at each of the thread strides `cuts`
  /// where the radices allow.
  llvm::SmallVector<Digit> split(llvm::ArrayRef<int64_t> cuts) const;

private:
  /// The digits along `dim`, by stride.
  llvm::SmallVector<Digit> getDigitsAlong(int dim) const;

  llvm::SmallVector<Digit, 4> digits;
};

/// Permutes the rows of a shared tile in pieces of `width` elements, so that a
/// column falls in different banks: row `r` has phase `r / rows % phases`, and
/// holds its piece `p` at `p ^ phase`. All three are powers of two.
struct Swizzle {
  int64_t width = 1;
  int64_t rows = 1;
  int64_t phases = 1;
  /// Whether a matrix is stored in panels of `getPeriod()` columns.
  bool hasPanels = false;

  /// The columns within which pieces are permuted.
  int64_t getPeriod() const { return width * phases; }
  int64_t getColumn(int64_t row, int64_t column) const {
    return column ^ (row / rows % phases * width);
  }
  /// Where an element lies in a matrix of `height` by `length` elements.
  int64_t getOffset(int64_t row, int64_t column, int64_t height,
                    int64_t length) const {
    int64_t panel = hasPanels ? getPeriod() : length;
    return column / panel * height * panel + row * panel +
           getColumn(row, column % panel);
  }
};

} // namespace mlir::tile

#endif // TILE_IR_LAYOUT_H
