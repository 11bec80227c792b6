//===- Kernels.cpp - Write the kernel for one linalg op -------------------===//
//
// Each block owns a tile of the output. No kernel masks its edges: outside a
// tensor, the language reads zero and drops writes.
//
//===----------------------------------------------------------------------===//

#include "Nest.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int32_t threads = 128;
constexpr int64_t elementwiseTile = 4096;
constexpr int64_t transposeEdge = 64;
/// Each of these outputs costs a whole reduction.
constexpr int64_t reductionTile = 128;
constexpr int64_t rowsPerBlock = 4, rowTile = 128, shortestRow = 32;
constexpr int64_t productGranule = 16;
constexpr uint32_t gemmStages = 3;

namespace {

class KernelWriter {
public:
  explicit KernelWriter(Nest nest);

  void writePointwise();
  void writeRowReduction(unsigned along, Combiner combiner);
  void writeGemm(Nest::Gemm gemm, ArrayRef<int64_t> tile);
  /// The reduction that walks along memory, if lanes should share it.
  std::optional<unsigned> findLongRow();

private:
  Value constant(int64_t value) { return b.constant(indexType, value); }
  int64_t clamp(unsigned loop, int64_t limit);
  Value countTiles(unsigned loop) {
    return b.ceilDiv(sizes[loop], constant(tiles[loop]));
  }
  void choosePointwiseTiles();
  void openKernel(ArrayRef<SmallVector<unsigned>> grid);
  void forEachPoint(ArrayRef<unsigned> loops,
                    function_ref<void(ValueRange)> body);
  void forEachTile(ArrayRef<unsigned> loops, function_ref<void()> body);
  SmallVector<Value> getIndices(OpOperand &operand);
  Value read(OpOperand &operand);
  void write(Value value, OpOperand &output) {
    b.store(value, output.get(), getIndices(output));
  }
  SmallVector<Value> evaluate(ValueRange outputs);
  Value slice(OpOperand &operand, unsigned first, unsigned second);
  bool isTransposed(OpOperand &operand, unsigned first, unsigned second);

  Nest nest;
  linalg::LinalgOp op;
  KernelBuilder b;
  Type indexType;
  /// For each loop: its length, its tile, and where the code being written is.
  SmallVector<int64_t> staticSizes, tiles;
  SmallVector<Value> sizes, at;
};

} // namespace

KernelWriter::KernelWriter(Nest matched)
    : nest(std::move(matched)), op(nest.op), b(op),
      staticSizes(op.getNumLoops(), ShapedType::kDynamic),
      tiles(op.getNumLoops(), 1), sizes(op.getNumLoops()) {
  SmallVector<std::pair<Value, int64_t>> sources(op.getNumLoops());
  bool isSmall = true;
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(operand.get().getType());
    if (!type)
      continue;
    isSmall &= type.hasStaticShape() && type.getNumElements() < INT32_MAX / 2;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (auto [dim, index] : llvm::enumerate(map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && ShapedType::isDynamic(staticSizes[loop.getPosition()])) {
        staticSizes[loop.getPosition()] = type.getDimSize(dim);
        sources[loop.getPosition()] = {operand.get(), dim};
      }
  }
  indexType = b.getIntegerType(isSmall ? 32 : 64);
  for (auto [size, known, source] : llvm::zip(sizes, staticSizes, sources))
    size = ShapedType::isStatic(known)
               ? constant(known)
               : arith::IndexCastOp::create(
                     b, indexType,
                     memref::DimOp::create(b, source.first, source.second));
  at.assign(op.getNumLoops(), constant(0));
}

int64_t KernelWriter::clamp(unsigned loop, int64_t limit) {
  return ShapedType::isDynamic(staticSizes[loop])
             ? limit
             : std::clamp<int64_t>(staticSizes[loop], 1, limit);
}

/// Each dimension of the grid runs over the tiles of some loops. Leaves `b`
/// inside the kernel, and `at` on the block's first element.
void KernelWriter::openKernel(ArrayRef<SmallVector<unsigned>> grid) {
  SmallVector<SmallVector<OpFoldResult>> counts;
  SmallVector<OpFoldResult> extents;
  for (ArrayRef<unsigned> loops : grid) {
    Value extent = constant(1);
    counts.emplace_back();
    for (unsigned loop : loops)
      extent = b.mul(extent, counts.back().emplace_back(countTiles(loop)));
    extents.push_back(getAsOpFoldResult(extent));
  }
  auto [staticExtents, dynamicExtents] = decomposeMixedValues(extents);
  auto kernel = KernelOp::create(b, dynamicExtents, staticExtents,
                                 ArrayRef<int32_t>{threads});
  Block &body = kernel.getRegion().emplaceBlock();
  b.setInsertionPointToStart(&body);
  for (auto [axis, loops] : llvm::enumerate(grid)) {
    Value block = body.addArgument(
        indexType, withName(b.getLoc(), Twine('b') + Twine("xyz"[axis])));
    if (loops.empty())
      continue;
    for (auto [loop, tile] :
         llvm::zip(loops, b.delinearize(block, counts[axis])))
      at[loop] = b.mul(tile, constant(tiles[loop]));
  }
}

/// A `tile.parallel` over the tiles of `loops`, or over one point if none.
void KernelWriter::forEachPoint(ArrayRef<unsigned> loops,
                                function_ref<void(ValueRange)> body) {
  SmallVector<OpFoldResult> extents;
  for (unsigned loop : loops)
    extents.push_back(b.number(tiles[loop]));
  if (loops.empty())
    extents.push_back(b.number(1));
  SmallVector<Value> origin = at;
  b.parallel(extents, [&](ValueRange offsets) {
    for (auto [loop, offset] : llvm::zip(loops, offsets))
      at[loop] = b.add(at[loop], offset);
    body(offsets);
  });
  at = origin;
}

/// Serial loops, the last one innermost.
void KernelWriter::forEachTile(ArrayRef<unsigned> loops,
                               function_ref<void()> body) {
  if (loops.empty())
    return body();
  unsigned loop = loops.front();
  b.loop(constant(0), countTiles(loop), "k", [&](Value step) {
    at[loop] = b.mul(step, constant(tiles[loop]));
    forEachTile(loops.drop_front(), body);
  });
}

SmallVector<Value> KernelWriter::getIndices(OpOperand &operand) {
  return llvm::map_to_vector(
      op.getMatchingIndexingMap(&operand).getResults(), [&](AffineExpr index) {
        auto loop = dyn_cast<AffineDimExpr>(index);
        return loop ? at[loop.getPosition()] : constant(0);
      });
}

Value KernelWriter::read(OpOperand &operand) {
  if (nest.fill && op.isDpsInit(&operand))
    return nest.fill->getOperand(0);
  if (op.isScalar(&operand))
    return operand.get();
  return b.load(operand.get(), getIndices(operand));
}

/// The op's body at one point. With no `outputs`, it reads them from memory.
SmallVector<Value> KernelWriter::evaluate(ValueRange outputs) {
  IRMapping mapping;
  mapping.map(op.getRegionOutputArgs(), outputs);
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (Value argument = op.getMatchingBlockArgument(operand);
        !argument.use_empty() && !mapping.contains(argument))
      mapping.map(argument, read(*operand));
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(index.getResult(), arith::IndexCastOp::create(
                                         b, index.getType(), at[index.getDim()])
                                         .getResult());
    else
      b.clone(inner, mapping);
  }
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

void KernelWriter::choosePointwiseTiles() {
  for (OpOperand *input : op.getDpsInputOperands()) {
    std::optional<unsigned> fastest = nest.getFastestLoop(*input);
    bool isTransposed =
        fastest && nest.reductions.empty() &&
        *fastest != nest.parallel.back() &&
        op.getMatchingIndexingMap(input).isFunctionOfDim(nest.parallel.back());
    if (!isTransposed)
      continue;
    // A square uses whole cache lines on both sides.
    for (unsigned loop : {*fastest, nest.parallel.back()})
      tiles[loop] = clamp(loop, transposeEdge);
    return;
  }

  int64_t budget = nest.reductions.empty() ? elementwiseTile : reductionTile;
  for (unsigned loop : llvm::reverse(nest.parallel)) {
    // A row of unknown length may be short.
    bool mayBeShort = ShapedType::isDynamic(staticSizes[loop]) &&
                      loop != nest.parallel.front();
    tiles[loop] =
        clamp(loop, mayBeShort ? std::min<int64_t>(budget, threads) : budget);
    budget /= tiles[loop];
  }
}

/// One iteration for each output element, which does any reductions in order.
void KernelWriter::writePointwise() {
  choosePointwiseTiles();
  openKernel({nest.parallel});
  SmallVector<unsigned> tiled = llvm::filter_to_vector(
      nest.parallel, [&](unsigned loop) { return tiles[loop] > 1; });
  forEachPoint(tiled, [&](ValueRange) {
    SmallVector<Value> results;
    if (nest.reductions.empty()) {
      results = evaluate({});
    } else {
      SmallVector<Value> totals;
      for (OpOperand &output : op.getDpsInitsMutable()) {
        totals.push_back(b.alloc({}, getElementTypeOrSelf(output.get()),
                                 Scope::Local, "total"));
        b.store(read(output), totals.back());
      }
      auto loadTotals = [&] {
        return llvm::map_to_vector(totals, [&](Value v) { return b.load(v); });
      };
      forEachTile(nest.reductions, [&] {
        for (auto [value, total] : llvm::zip(evaluate(loadTotals()), totals))
          b.store(value, total);
      });
      results = loadTotals();
    }
    for (auto [value, output] : llvm::zip(results, op.getDpsInitsMutable()))
      write(value, output);
  });
}

std::optional<unsigned> KernelWriter::findLongRow() {
  for (OpOperand *input : op.getDpsInputOperands())
    if (std::optional<unsigned> loop = nest.getFastestLoop(*input);
        loop && llvm::is_contained(nest.reductions, *loop) &&
        clamp(*loop, shortestRow) == shortestRow)
      return loop;
  return std::nullopt;
}

/// Each lane keeps a partial result while the block walks along a few rows.
void KernelWriter::writeRowReduction(unsigned along, Combiner combiner) {
  OpOperand &output = *op.getDpsInitOperand(0);
  Type element = getElementTypeOrSelf(output.get());
  SmallVector<unsigned> rows;
  if (!nest.parallel.empty()) {
    rows.push_back(nest.parallel.back());
    tiles[rows[0]] = clamp(rows[0], rowsPerBlock);
  }
  int64_t height = rows.empty() ? 1 : tiles[rows[0]];
  tiles[along] = clamp(along, rowTile);
  SmallVector<unsigned> points = rows;
  points.push_back(along);
  SmallVector<unsigned> serial = nest.reductions;
  llvm::erase(serial, along);
  serial.push_back(along);

  openKernel({nest.parallel});
  Value partial =
      b.alloc({height, tiles[along]}, element, Scope::Fragment, "partial");
  Value total = b.alloc({height}, element, Scope::Fragment, "total");
  FillOp::create(b, partial, b.identity(combiner, element));
  forEachTile(serial, [&] {
    forEachPoint(points, [&](ValueRange offsets) {
      SmallVector<Value> lane{rows.empty() ? b.i32(0) : offsets.front(),
                              offsets.back()};
      b.when(b.less(at[along], sizes[along]), [&] {
        b.store(evaluate(b.load(partial, lane)).front(), partial, lane);
      });
    });
  });
  ReduceOp::create(b, combiner, partial, total, 1U);
  forEachPoint(rows, [&](ValueRange row) {
    Value old = read(output);
    write(b.combine(combiner, element, old, b.load(total, row)), output);
  });
}

bool KernelWriter::isTransposed(OpOperand &operand, unsigned first,
                                unsigned second) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  return map.getResultPosition(b.getAffineDimExpr(first)) >
         map.getResultPosition(b.getAffineDimExpr(second));
}

/// The tile of two loops, in the order that `operand` has them.
Value KernelWriter::slice(OpOperand &operand, unsigned first, unsigned second) {
  SmallVector<int64_t> dims;
  SmallVector<int64_t> shape;
  AffineMap map = op.getMatchingIndexingMap(&operand);
  for (auto [dim, index] : llvm::enumerate(map.getResults()))
    for (unsigned loop : {first, second})
      if (index.isFunctionOfDim(loop)) {
        dims.push_back(static_cast<int64_t>(dim));
        shape.push_back(tiles[loop]);
      }
  auto type = b.getType<SliceType>(shape, getElementTypeOrSelf(operand.get()));
  return SliceOp::create(b, type, operand.get(), getIndices(operand), dims,
                         ValueRange());
}

void KernelWriter::writeGemm(Nest::Gemm gemm, ArrayRef<int64_t> tile) {
  OpOperand &output = *op.getDpsInitOperand(0);
  SmallVector<unsigned> batch = nest.parallel;
  for (auto [loop, size] :
       llvm::zip(SmallVector<unsigned>{gemm.m, gemm.n, gemm.k}, tile)) {
    tiles[loop] = std::min<int64_t>(
        size, llvm::alignTo(clamp(loop, size), productGranule));
    llvm::erase(batch, loop);
  }
  SmallVector<SmallVector<unsigned>> grid{{gemm.n}, {gemm.m}};
  if (!batch.empty())
    grid.push_back(batch);
  openKernel(grid);

  Type element = getElementTypeOrSelf(output.get());
  Type sum = element;
  if (sum.getIntOrFloatBitWidth() < 32)
    sum = sum.isInteger() ? Type(b.getI32Type()) : Type(b.getF32Type());
  auto allocate = [&](OpOperand &operand, unsigned first, unsigned second,
                      StringRef name) {
    if (isTransposed(operand, first, second))
      std::swap(first, second);
    return b.alloc({tiles[first], tiles[second]},
                   getElementTypeOrSelf(operand.get()), Scope::Shared, name);
  };
  Value left = allocate(*gemm.a, gemm.m, gemm.k, "left");
  Value right = allocate(*gemm.b, gemm.k, gemm.n, "right");
  Value total =
      b.alloc({tiles[gemm.m], tiles[gemm.n]}, sum, Scope::Fragment, "total");
  auto copy = [&](Value from, Value to) {
    CopyOp::create(b, from, to, CombinerAttr());
  };
  if (nest.fill)
    FillOp::create(b, total, b.convert(read(output), element, sum));
  else
    copy(slice(output, gemm.m, gemm.n), total);

  auto loop =
      PipelinedOp::create(b, constant(0), countTiles(gemm.k), gemmStages);
  Block &body = loop.getRegion().emplaceBlock();
  b.setInsertionPointToStart(&body);
  at[gemm.k] = b.mul(body.addArgument(indexType, withName(b.getLoc(), "k")),
                     constant(tiles[gemm.k]));
  copy(slice(*gemm.a, gemm.m, gemm.k), left);
  copy(slice(*gemm.b, gemm.k, gemm.n), right);
  GemmOp::create(b, left, right, total, isTransposed(*gemm.a, gemm.m, gemm.k),
                 isTransposed(*gemm.b, gemm.k, gemm.n));
  b.setInsertionPointAfter(loop);
  copy(total, slice(output, gemm.m, gemm.n));
}

void tile::replaceWithKernel(Nest nest, ArrayRef<int64_t> matmulTile) {
  KernelWriter writer(nest);
  std::optional<unsigned> row = writer.findLongRow();
  if (nest.gemm)
    writer.writeGemm(*nest.gemm, matmulTile);
  else if (nest.combiner && row)
    writer.writeRowReduction(*row, *nest.combiner);
  else
    writer.writePointwise();
  nest.op->erase();
  if (nest.fill)
    nest.fill->erase();
}
