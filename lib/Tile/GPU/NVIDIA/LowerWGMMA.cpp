//===- LowerWGMMA.cpp - One warpgroup's part in a GEMM --------------------===//
//
// A GEMM whose instruction is `wgmma` becomes
//
//   pin C, and an A in registers; wgmma_fence
//   for each step of K, for each 64 rows, for each N columns:
//     tile_nvidia.wgmma on the descriptors of those parts of A and B
//   wgmma_commit
//
// and a `tile_machine.gemm_wait`, or the end of a GEMM that is not `async`,
//
//   wgmma_wait; pin the fragments that it hands back
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/LowerWGMMA.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/Panels.h"
#include "NVIDIA/Warpgroups.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// The start of the `index`th of `count` equal parts, each `size` long.
struct Part {
  Value index;
  int64_t count;
  int64_t size;
};

/// Builds the descriptors of a shared operand. Their offsets count units of 16
/// bytes, and leave the swizzle to the hardware, which applies it to addresses.
class Descriptors {
public:
  /// `own` is the warpgroup's rows of A, or its columns of B.
  Descriptors(KernelBuilder &b, GemmOp op, GemmOperand operand, Part own);

  /// That of one instruction's part of the warpgroup's, and of K.
  Value build(KernelBuilder &b, Part across, Part k) const;

  bool isTransposed() const { return kDim == 0; }

private:
  Value buildRows(KernelBuilder &b, Part rows) const;
  Value buildColumns(KernelBuilder &b, Part columns) const;
  Value buildColumn(KernelBuilder &b, Value column) const;

  int kDim;
  /// The elements in a unit, the units in a row of a panel, and the rows.
  int64_t unit;
  int64_t rowUnits;
  int64_t height;
  /// The descriptor to which each instruction adds its own offset.
  Value first;
  /// The first column, where that may not be a panel's left edge. Only from
  /// there do the offsets of columns add up. Otherwise it is part of `first`.
  Value firstColumn;
};

} // namespace

// No offset inside a tile overflows.
constexpr auto exact = arith::IntegerOverflowFlags::nsw;

static Value plus(KernelBuilder &b, Value lhs, Value rhs) {
  return b.createOrFold<arith::AddIOp>(lhs, rhs, exact);
}

static Value times(KernelBuilder &b, Value value, int64_t factor) {
  return b.createOrFold<arith::MulIOp>(value, b.i32(factor), exact);
}

/// Goes before the loops around `op`, where the tile can be had there.
static Value buildTileStart(GemmOp op, Value tile, int64_t leading) {
  auto alloc = tile.getDefiningOp<AllocOp>();
  Operation *point = op;
  for (Operation *outer = op->getParentOp(); !isa<KernelOp, PartitionOp>(outer);
       outer = outer->getParentOp()) {
    // A tile that has its bytes is only a name for them.
    if (outer->isAncestor(alloc) && alloc.getOffset())
      alloc->moveBefore(outer);
    if (outer->isAncestor(alloc))
      break;
    point = outer;
  }
  KernelBuilder b(point);
  b.setLoc(op.getLoc());
  return b.named(MatrixStartOp::create(b, tile, leading),
                 describe(tile, "tile") + "_start");
}

Descriptors::Descriptors(KernelBuilder &b, GemmOp op, GemmOperand operand,
                         Part own)
    : kDim(getKDim(op, operand)) {
  Value start = b.i32(0);
  auto [tile, origin] = locate(b, getMatrix(op, operand), {start, start});
  auto type = cast<MemRefType>(tile.getType());
  Swizzle swizzle = getSwizzle(type).getValue();
  unit = swizzle.width;
  rowUnits = swizzle.phases;
  height = type.getDimSize(type.getRank() - 2);
  for (Value &index : origin)
    index = b.resize(index, b.getI32Type());
  Value column = origin.pop_back_val();
  Value row = origin.pop_back_val();

  int64_t panel = swizzle.getPeriod();
  if (getTrailingZeros(column) >= llvm::Log2_64(panel) &&
      (!isTransposed() || own.count == 1 || own.size % panel == 0)) {
    start = plus(b, times(b, b.div(column, b.number(panel)), height * rowUnits),
                 isTransposed() ? buildColumns(b, own) : start);
  } else {
    firstColumn = isTransposed()
                      ? plus(b, column, times(b, own.index, own.size))
                      : column;
  }
  if (!isTransposed())
    start = plus(b, start, buildRows(b, own));
  start = plus(b, start, times(b, row, rowUnits));
  for (auto [index, stride] :
       llvm::zip(origin, type.getStridesAndOffset().first))
    start = plus(b, start, times(b, index, stride / unit));

  // From one panel to the next, and from eight rows of a panel to the next.
  int64_t panelBytes = height * rowUnits * widestAccess;
  int64_t rowsBytes = panelRows * rowUnits * widestAccess;
  int64_t leading = panelBytes;
  int64_t stride = rowsBytes;
  // With no swizzle, `leading` steps along K and `stride` across it. With one,
  // an instruction's K never leaves its panel, and `leading` is not read.
  if (rowUnits == 1 && isTransposed())
    std::swap(leading, stride);
  else if (rowUnits != 1 && !isTransposed())
    leading = widestAccess;
  start = plus(b, buildTileStart(op, tile, leading), start);
  first = b.named(
      MatrixDescriptorOp::create(b, start, rowUnits * widestAccess, stride),
      operand == GemmOperand::A ? "a_matrix" : "b_matrix");
}

Value Descriptors::buildRows(KernelBuilder &b, Part rows) const {
  return times(b, rows.index, rows.size * rowUnits);
}

Value Descriptors::buildColumn(KernelBuilder &b, Value column) const {
  return plus(
      b, times(b, b.div(column, b.number(unit * rowUnits)), height * rowUnits),
      b.rem(b.div(column, b.number(unit)), b.number(rowUnits)));
}

Value Descriptors::buildColumns(KernelBuilder &b, Part columns) const {
  if (firstColumn)
    return buildColumn(
        b, plus(b, firstColumn, times(b, columns.index, columns.size)));
  int64_t units = columns.size / unit;
  if (units % rowUnits == 0)
    return times(b, columns.index, units * height);
  if (columns.count == 1 || columns.count * units <= rowUnits)
    return times(b, columns.index, units);
  // Each part lies in one panel.
  OpFoldResult perPanel = b.number(rowUnits / units);
  return plus(b, times(b, b.div(columns.index, perPanel), height * rowUnits),
              times(b, b.rem(columns.index, perPanel), units));
}

Value Descriptors::build(KernelBuilder &b, Part across, Part k) const {
  Value offset = plus(b, buildRows(b, isTransposed() ? k : across),
                      buildColumns(b, isTransposed() ? across : k));
  return plus(b, first, b.resize(offset, b.getI64Type()));
}

LogicalResult WGMMAEmitter::requireReady(GemmOp op) {
  if (!isWholeWarpgroups(Partition::around(op)))
    return op.emitOpError("expects whole warpgroups for its instruction");
  for (GemmOperand operand : {GemmOperand::A, GemmOperand::B}) {
    Value region = getMatrix(op, operand);
    if (getScope(region) == Scope::Fragment) {
      if (op.getTransposeA())
        return op.emitOpError("needs --tile-gpu-select-mma first");
      continue;
    }
    if (findUnreadable(op, operand, getWGMMA(op)))
      return op.emitOpError("needs --tile-gpu-select-mma first");
    if (!getSwizzle(getStorage(region).getType()))
      return op.emitOpError("needs --tile-gpu-choose-swizzles first");
  }
  return success();
}

/// Descriptors go in uniform registers. ptxas keeps a value there only if it
/// knows that all lanes agree, as they do on what they read from lane 0.
Value WGMMAEmitter::getWarpgroup(GemmOp op) {
  auto kernel = op->getParentOfType<KernelOp>();
  Operation *scope = op->getParentOfType<PartitionOp>();
  if (!scope)
    scope = kernel;
  Value &warpgroup = warpgroups[scope];
  if (warpgroup)
    return warpgroup;
  KernelBuilder b(op);
  b.setInsertionPointToStart(&scope->getRegion(0).front());
  Value own = b.div(buildRank(b, kernel, Partition::around(op)),
                    b.number(WGMMAAttr::threads));
  warpgroup = b.named(ShuffleOp::create(b, ShuffleKind::Index, own, b.i32(0),
                                        warpSize, b.i32(-1)),
                      "warpgroup");
  return warpgroup;
}

void WGMMAEmitter::pin(KernelBuilder &b, ValueRange tiles) const {
  for (Value tile : tiles)
    if (Value local = locals.lookupOrNull(tile))
      PinRegistersOp::create(b, local);
}

/// Pins `accumulator` where it is set, if a loop, a branch or another GEMM
/// begins between there and `op`. nvcc would set it as late as it can: on the
/// path around the loop, or with the other GEMM in flight. ptxas then adds
/// waits.
static void pinFirstValue(Operation *op, Value accumulator) {
  bool isApart = false;
  for (; !isa<KernelOp>(op); op = op->getParentOp(), isApart = true)
    for (Operation *last = op->getPrevNode(); last;
         last = last->getPrevNode()) {
      isApart |= isa<WgmmaCommitOp>(last);
      if (llvm::none_of(accumulator.getUsers(), [&](Operation *user) {
            return last->isAncestor(user);
          }))
        continue;
      if (isApart && !isa<PinRegistersOp>(last) &&
          !contains(last, llvm::IsaPred<WgmmaOp>)) {
        KernelBuilder b(last);
        b.setInsertionPointAfter(last);
        PinRegistersOp::create(b, accumulator);
      }
      return;
    }
}

void WGMMAEmitter::emit(GemmOp op) {
  KernelBuilder b(op);
  WGMMAAttr mma = getWGMMA(op);
  MMAShape shape = mma.getShape();
  WarpSplit split = getWarpSplit(op);
  int64_t height = op.getC().getType().getDimSize(0) / split.rows;
  int64_t width = op.getC().getType().getDimSize(1) / split.columns;
  // The warpgroup's part, where each goes to `below` consecutive warpgroups.
  auto getOwn = [&](int64_t count, int64_t below, int64_t size) -> Part {
    if (count == 1)
      return {b.i32(0), count, size};
    Value index = b.div(getWarpgroup(op), b.number(below));
    if (count * below != split.getGroupCount())
      index = b.rem(index, b.number(count));
    return {index, count, size};
  };
  Value aRegisters = locals.lookupOrNull(op.getA());
  std::optional<Descriptors> left;
  if (!aRegisters)
    left.emplace(b, op, GemmOperand::A, getOwn(split.rows, 1, height));
  Descriptors right(b, op, GemmOperand::B,
                    getOwn(split.columns, split.rows, width));
  Value keepsC = op.mayClear() ? b.negate(op.getClearAccum()) : b.boolean(true);

  pin(b, op.getA());
  if (!op.alwaysClears()) {
    pinFirstValue(op, locals.lookup(op.getC()));
    pin(b, op.getC());
  }
  WgmmaFenceOp::create(b);
  // A lane holds a quarter of each of its rows, and two rows of every 64.
  int64_t aPitch = op.getK() / 4;
  int64_t cPitch = width / 4;
  unrolled(b, op.getK() / shape.k, "step", [&](Value step) {
    Part k{step, op.getK() / shape.k, shape.k};
    Value accumulate = b.either(b.less(b.i32(0), step), keepsC);
    unrolled(b, height / shape.m, "m", [&](Value m) {
      Value a = aRegisters;
      Value aOffset;
      if (aRegisters)
        aOffset = b.add(b.mul(m, b.number(2 * aPitch)),
                        b.mul(step, b.number(shape.k / 4)));
      else
        a = left->build(b, {m, height / shape.m, shape.m}, k);
      unrolled(b, width / shape.n, "n", [&](Value n) {
        Value columns = right.build(b, {n, width / shape.n, shape.n}, k);
        Value cOffset = b.add(b.mul(m, b.number(2 * cPitch)),
                              b.mul(n, b.number(shape.n / 4)));
        WgmmaOp::create(
            b, mma.withAsync(false), a, aOffset,
            aRegisters ? b.getI32IntegerAttr(static_cast<int32_t>(aPitch))
                       : IntegerAttr(),
            columns, locals.lookup(op.getC()), cOffset, cPitch, accumulate,
            left && left->isTransposed(), right.isTransposed());
      });
    });
  });
  WgmmaCommitOp::create(b);
  if (mma.getAsync())
    return;
  WgmmaWaitOp::create(b, 0);
  pin(b, op.getMatrices());
}

/// The loop that issues all the GEMMs that `wait` is for, if it comes just
/// before, and may make no trips. A GEMM from before a loop with GEMMs is never
/// in flight when the loop starts.
static scf::ForOp findSkippableLoop(GemmWaitOp wait) {
  Operation *previous = wait->getPrevNode();
  while (previous && isPlainComputation(previous))
    previous = previous->getPrevNode();
  auto loop = dyn_cast_if_present<scf::ForOp>(previous);
  if (!loop || loop.getStaticTripCount() || loop.getUnsignedCmp() ||
      !contains(loop, llvm::IsaPred<WgmmaCommitOp>))
    return {};
  return loop;
}

/// Runs `loop` only if it makes a trip, and leaves `b` after it in that branch.
static void guardByTrips(KernelBuilder &b, scf::ForOp loop) {
  b.setInsertionPoint(loop);
  bool hasResults = loop.getNumResults() != 0;
  auto guard = scf::IfOp::create(
      b, loop.getResultTypes(),
      b.less(loop.getLowerBound(), loop.getUpperBound()), hasResults);
  loop->replaceAllUsesWith(guard);
  loop->moveBefore(guard.thenBlock(), guard.thenBlock()->begin());
  if (hasResults) {
    b.setInsertionPointToEnd(guard.thenBlock());
    scf::YieldOp::create(b, loop.getResults());
    b.setInsertionPointToEnd(guard.elseBlock());
    scf::YieldOp::create(b, loop.getInitArgs());
  }
  b.setInsertionPointAfter(loop);
}

void WGMMAEmitter::emit(GemmWaitOp op) {
  KernelBuilder b(op);
  // The path around a loop must not lead to its wait. ptxas would take the
  // accumulator's first value, arriving on that path, for a write in flight,
  // and then wait for every instruction.
  if (scf::ForOp loop = findSkippableLoop(op))
    guardByTrips(b, loop);
  WgmmaWaitOp::create(b, op.getPending());
  pin(b, op.getTiles());
}
