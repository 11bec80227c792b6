//===- Candidates.cpp - Layouts worth trying for a loop -------------------===//

#include "Layout/Candidates.h"
#include "NVIDIA/Machine.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// A layout under construction, with how far it has got along each dimension.
struct Draft {
  SmallVector<Digit> digits;
  SmallVector<int64_t> spans;

  void add(int64_t size, int dim) {
    digits.push_back({size, dim, dim == Digit::replicated ? 0 : spans[dim]});
    if (dim != Digit::replicated)
      spans[dim] *= size;
  }

  /// Spends `threads` on `dims`, by preference on the first that divides.
  void spend(int64_t threads, ArrayRef<int64_t> extents, ArrayRef<int> dims);
};

} // namespace

void Draft::spend(int64_t threads, ArrayRef<int64_t> extents,
                  ArrayRef<int> dims) {
  auto getRoom = [&](int dim) {
    return llvm::divideCeilSigned(extents[dim], spans[dim]);
  };
  for (int64_t prime = 2; threads > 1; ++prime)
    for (; threads % prime == 0; threads /= prime) {
      const int *dim =
          llvm::find_if(dims, [&](int d) { return getRoom(d) % prime == 0; });
      if (dim == dims.end())
        dim = llvm::max_element(dims, [&](int lhs, int rhs) {
          return getRoom(lhs) < getRoom(rhs);
        });
      add(prime,
          dim != dims.end() && getRoom(*dim) > 1 ? *dim : Digit::replicated);
    }
}

static SmallVector<int64_t> getWidths(int64_t extent) {
  SmallVector<int64_t> widths;
  for (int64_t width = 1; width <= std::min(extent, widestAccess); width *= 2)
    widths.push_back(width);
  return widths;
}

static void addOnce(SmallVector<Layout> &layouts, const Draft &draft) {
  if (Layout layout(draft.digits); !llvm::is_contained(layouts, layout))
    layouts.push_back(layout);
}

Layout tile::completeLayout(const Layout &layout, int64_t threads,
                            ArrayRef<int64_t> extents) {
  Draft draft{SmallVector<Digit>(layout.getDigits()), {}};
  SmallVector<int> dims =
      llvm::to_vector(llvm::seq(static_cast<int>(extents.size())));
  for (int dim : dims)
    draft.spans.push_back(layout.getSpan(dim));
  draft.spend(threads / layout.getThreadCount(), extents, dims);
  return Layout(draft.digits);
}

SmallVector<Layout> tile::proposeLayouts(const Anchor &anchor,
                                         ArrayRef<int> contiguousDims) {
  SmallVector<Layout> layouts;
  int64_t threads = anchor.partition.size;
  auto rank = static_cast<int>(anchor.extents.size());
  for (int fast : contiguousDims) {
    // A second contiguous dimension comes next, and may be wide too.
    const int *second =
        llvm::find_if(contiguousDims, [&](int dim) { return dim != fast; });
    bool hasSecond = second != contiguousDims.end();
    SetVector<int> others;
    if (hasSecond)
      others.insert(*second);
    others.insert_range(llvm::reverse(llvm::seq(rank)));
    others.remove(fast);
    for (int64_t width : getWidths(anchor.extents[fast]))
      for (int64_t height : getWidths(hasSecond ? anchor.extents[*second] : 1))
        for (int64_t across = threads; across >= 1; --across) {
          if (threads % across != 0 ||
              (across > 1 && across * width >= 2 * anchor.extents[fast]))
            continue;
          Draft draft{{}, SmallVector<int64_t>(rank, 1)};
          draft.spans[fast] = width;
          if (hasSecond)
            draft.spans[*second] = height;
          draft.add(across, fast);
          draft.spend(threads / across, anchor.extents, others.getArrayRef());
          addOnce(layouts, draft);
        }
  }
  return layouts;
}

SmallVector<Layout> tile::proposeExtensions(const Anchor &anchor,
                                            const Layout &layout,
                                            ArrayRef<int> freeDims) {
  SmallVector<Layout> layouts{layout};
  if (freeDims.empty())
    return layouts;
  for (int64_t width : getWidths(anchor.extents[freeDims.front()])) {
    Draft draft{{}, SmallVector<int64_t>(anchor.extents.size(), 1)};
    draft.spans[freeDims.front()] = width;
    for (const Digit &digit : layout.getDigits()) {
      if (digit.isReplicated())
        draft.spend(digit.size, anchor.extents, freeDims);
      else
        draft.digits.push_back(digit);
    }
    addOnce(layouts, draft);
  }
  return layouts;
}
