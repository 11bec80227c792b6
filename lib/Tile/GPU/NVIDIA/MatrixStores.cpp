//===- MatrixStores.cpp - Write accumulators with stmatrix ----------------===//
//
// Before, in the layout of an accumulator:
//   tile.parallel (%i, %j)  shared[i, j] = f(i, j)
// After:
//   tile.parallel (%i, %j)  pairs[i, j] = f(i, j)
//   for each four 8 by 8 matrices of the warp: tile_nvidia.store_matrix
//
// In that layout, lane `4g + t` holds elements `2t` and `2t + 1` of row `g` of
// each matrix, which is how `stmatrix` takes them.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/MatrixStores.h"
#include "Layout/FragmentUse.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"
#include "Tile/Analysis/Lanes.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Recompute.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t lanesPerRow = warpSize / storedMatrixSize;
constexpr int64_t maxMatrices = 4;

/// If each warp of `loop` has whole matrices to itself, the dimension along
/// which its lanes hold pairs.
static std::optional<int> findPairedDim(ParallelOp loop) {
  if (!getLayout(loop) || loop.getStaticExtents().size() != 2 ||
      !loop.getDynamicExtents().empty())
    return std::nullopt;
  Layout layout = getLayout(loop).getValue();
  SmallVector<Digit> digits = layout.split(warpSize);
  if (digits.size() < 2 || layout.getThreadsAlong(Digit::replicated) != 1)
    return std::nullopt;
  int dim = digits[0].dim;
  auto isUnpadded = [&](int along) {
    return loop.getStaticExtents()[along] > 0 &&
           loop.getStaticExtents()[along] % layout.getSpan(along) == 0;
  };
  if (digits[0] == Digit{lanesPerRow, dim, 2} &&
      digits[1] == Digit{storedMatrixSize, 1 - dim, 1} &&
      layout.getWidth(dim, 0) == 2 && isUnpadded(0) && isUnpadded(1))
    return dim;
  return std::nullopt;
}

/// The dimension of `loop` along which `store` writes aligned runs of a matrix
/// row's length.
static std::optional<int> findContiguousDim(StoreOp store, ParallelOp loop) {
  if (store.getIndices().empty() ||
      store.getBuffer().getType().getShape().back() % storedMatrixSize != 0)
    return std::nullopt;
  for (BlockArgument coordinate : loop.getCoordinates()) {
    Lanes lanes(coordinate, storedMatrixSize);
    if (lanes.getPattern(store) == LanePattern::Contiguous &&
        lanes.getStride(store.getIndices().back()) == 1 &&
        getTrailingZeros(store.getIndices().back(), coordinate) >=
            llvm::Log2_64(storedMatrixSize))
      return static_cast<int>(coordinate.getArgNumber());
  }
  return std::nullopt;
}

bool tile::canStoreMatrices(Operation *op) {
  auto store = dyn_cast<StoreOp>(op);
  auto loop = dyn_cast<ParallelOp>(op->getParentOp());
  if (!store || !loop || getScope(store.getBuffer()) != Scope::Shared ||
      TargetAttr::lookup(op).getArch() != feature::arch)
    return false;
  Value storage = getStorage(store.getBuffer());
  if (getElementBytes(store.getBuffer().getType()) != 2 ||
      getElementBytes(storage.getType()) != 2 ||
      !isDefinedOutside(store.getBuffer(), loop) || !findPairedDim(loop) ||
      !findContiguousDim(store, loop))
    return false;
  // The store moves after the loop, where other lanes compute its indices.
  SmallVector<Access> accesses = getAccesses(loop);
  return llvm::any_of(accesses, isFragment) && !ordersMemory(loop) &&
         llvm::none_of(accesses,
                       [&](const Access &other) {
                         return other.op != op &&
                                mayAlias(other.storage, storage);
                       }) &&
         llvm::all_of(store.getIndices(), [&](Value index) {
           return canRecompute(index, loop, loop.getCoordinates());
         });
}

/// Whether another access to the tile of `store` may have been left without a
/// barrier, because one thread makes both. The lanes of a warp make a matrix
/// store together, so such accesses need the warp's barrier.
static bool reliesOnOwnThread(StoreOp store) {
  return llvm::any_of(store.getBuffer().getUsers(), [&](Operation *user) {
    auto loop = user->getParentOfType<ParallelOp>();
    if (user == store || isa<SliceOp, StoreMatrixOp>(user) ||
        user->hasTrait<Collective>())
      return false;
    // Outside a loop stands what has been distributed, in an unknown layout.
    return loop ? getLayout(loop) && getLayout(loop).getDigits().size() > 1 &&
                      getLayout(loop).getDigits()[0].size == lanesPerRow &&
                      getLayout(loop).getDigits()[0].stride == 2
                : isa<AccessOpInterface>(user);
  });
}

/// Stores `local`, which holds this thread's values for `store`, with its pairs
/// along the last dimension.
static void storeMatrices(KernelBuilder &b, StoreOp store, ParallelOp loop,
                          Value local, Value rank) {
  int columnDim = *findPairedDim(loop);
  int rowDim = 1 - columnDim;
  int contiguousDim = *findContiguousDim(store, loop);
  // In this layout each register is one matrix, and columns count words.
  Layout words = *getLayout(loop).getValue().divide(columnDim, 2);
  ArrayRef<int64_t> shape = cast<MemRefType>(local.getType()).getShape();
  auto takeRegisters = [&](int dim, int64_t extent, int64_t limit) {
    SmallVector<Layout::Run> runs = words.getRegisters(dim, extent);
    return runs.empty()
               ? Layout::Run{1, 1}
               : Layout::Run{getAlignment(runs[0].size, limit), runs[0].stride};
  };
  Layout::Run columns = takeRegisters(
      columnDim, loop.getStaticExtents()[columnDim] / 2, maxMatrices);
  Layout::Run rows = takeRegisters(rowDim, loop.getStaticExtents()[rowDim],
                                   maxMatrices / columns.size);
  int64_t count = rows.size * columns.size;

  // Lane `8m + r` points at row `r` of matrix `m`, as it lies in memory.
  SmallVector<Digit> digits{{storedMatrixSize, 1 - contiguousDim, 1},
                            {columns.size, columnDim, 2 * columns.stride},
                            {rows.size, rowDim, rows.stride},
                            {maxMatrices / count}};
  llvm::append_range(
      digits, llvm::drop_begin(getLayout(loop).getValue().split(warpSize), 2));
  Layout lanes(digits);
  auto buildStart = [&](int dim) {
    return b.named(buildThreadOffset(b, lanes, dim, rank),
                   "lane_" + describe(loop.getCoordinates()[dim], "i"));
  };
  Value firstRow = buildStart(rowDim);
  Value firstColumn = buildStart(columnDim);

  auto emit = [&](Value row, Value word) {
    IRMapping at;
    auto place = [&](int dim, Value first, Value offset) {
      Value coordinate = loop.getCoordinates()[dim];
      at.map(coordinate, b.resize(b.add(first, offset), coordinate.getType()));
    };
    place(rowDim, firstRow, buildLocalOffset(b, words, rowDim, row));
    place(columnDim, firstColumn,
          b.mul(buildLocalOffset(b, words, columnDim, word), b.number(2)));
    Value offset = buildOffset(b, store.getBuffer(),
                               recomputeAll(b, store.getIndices(), loop, at));
    StoreMatrixOp::create(
        b, local,
        b.add(b.mul(row, b.number(shape[1])), b.mul(word, b.number(2))),
        getStorage(store.getBuffer()), b.resize(offset, b.getI32Type()), count,
        rows.size, /*transpose=*/contiguousDim != columnDim);
  };
  // A swizzle repeats after a line, so whole lines count outside it.
  int64_t lineWords = getAlignment(shape[1] / 2, lineBytes / widestAccess);
  unrolled(b, shape[0] / rows.size, "rows", [&](Value m) {
    unrolled(b, shape[1] / 2 / lineWords, "line", [&](Value line) {
      unrolled(b, lineWords / columns.size, "part", [&](Value part) {
        emit(b.mul(m, b.number(rows.size)),
             b.add(b.mul(line, b.number(lineWords)),
                   b.mul(part, b.number(columns.size))));
      });
    });
  });
}

static void syncWarp(KernelBuilder &b) {
  BarrierOp::create(b, /*warp=*/true, IntegerAttr(), IntegerAttr(),
                    /*arrive=*/false);
}

SmallVector<AllocOp> tile::emitMatrixStores(ParallelOp loop, IRMapping &locals,
                                            Value rank) {
  SmallVector<AllocOp> fragments;
  for (StoreOp store : llvm::to_vector(loop.getOps<StoreOp>())) {
    SwizzleAttr swizzle = getSwizzle(store.getBuffer().getType());
    if ((swizzle && swizzle.getWidth() < storedMatrixSize) ||
        !canStoreMatrices(store))
      continue;
    Layout layout = getLayout(loop).getValue();
    SmallVector<int64_t> shape(loop.getStaticExtents());
    SmallVector<Value> at(loop.getCoordinates());
    if (findPairedDim(loop) == 0) {
      layout = layout.rename({1, 0});
      std::swap(shape[0], shape[1]);
      std::swap(at[0], at[1]);
    }
    KernelBuilder b(store);
    b.setInsertionPoint(loop);
    Type element = store.getBuffer().getType().getElementType();
    std::string name = describe(store.getBuffer(), "tile") + "_out";
    Value fragment = b.alloc(shape, element, Scope::Fragment, name);
    setLayout(fragment.getDefiningOp(), layout);
    Value local = b.alloc({layout.getLocalExtent(0, shape[0]),
                           layout.getLocalExtent(1, shape[1])},
                          element, Scope::Local, name);
    locals.map(fragment, local);
    fragments.push_back(fragment.getDefiningOp<AllocOp>());

    b.setInsertionPointAfter(loop);
    bool needsSync = reliesOnOwnThread(store);
    if (needsSync)
      syncWarp(b);
    storeMatrices(b, store, loop, local, rank);
    if (needsSync)
      syncWarp(b);
    KernelBuilder(store).store(store.getValue(), fragment, at);
    store.erase();
  }
  return fragments;
}
