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
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

namespace {

/// Builds the descriptors of a shared operand. Their offsets count units of 16
/// bytes, and leave the swizzle to the hardware, which applies it to addresses.
class Descriptors {
public:
  /// `first` is the warpgroup's first row of A, or its first column of B. It is
  /// a multiple of `part`.
  Descriptors(KernelBuilder &b, GemmOp op, GemmOperand operand, Value first,
              int64_t part);

  /// That of the instruction `across` rows or columns after `first`, at `k`.
  Value build(KernelBuilder &b, Value across, Value k) const;

  bool isTransposed() const { return kDim == 0; }

private:
  Value buildOffset(KernelBuilder &b, Value row, Value column) const;

  Value tile;
  int kDim;
  StringRef name;
  /// The elements in a unit, the units in a row of a panel, and the rows.
  int64_t unit;
  int64_t rowUnits;
  int64_t height;
  /// What all the instructions' offsets have in common.
  Value start;
  /// The first column, if it is not part of `start`. Offsets add up only from
  /// the left edge of a panel.
  Value firstColumn;
};

} // namespace

Descriptors::Descriptors(KernelBuilder &b, GemmOp op, GemmOperand operand,
                         Value first, int64_t part)
    : kDim(getKDim(op, operand)), name(operand == GemmOperand::A ? "a" : "b") {
  Value region = getMatrix(op, operand);
  Value zero = b.i32(0);
  SmallVector<Value> origin;
  std::tie(tile, origin) = locate(b, region, {zero, zero});
  auto type = cast<MemRefType>(tile.getType());
  Swizzle swizzle = getSwizzle(type).getValue();
  unit = swizzle.width;
  rowUnits = swizzle.phases;
  height = type.getDimSize(type.getRank() - 2);
  for (Value &index : origin)
    index = b.resize(index, b.getI32Type());

  Value column = origin.pop_back_val();
  Value row = origin.pop_back_val();
  bool isAtEdge =
      getTrailingZeros(column) >= llvm::Log2_64(swizzle.getPeriod()) &&
      (!isTransposed() || isZeroInteger(first) ||
       part % swizzle.getPeriod() == 0);
  Value &across = isTransposed() ? column : row;
  across = b.add(across, first);
  firstColumn = isAtEdge ? zero : column;

  Value matrix = zero;
  for (auto [index, size] : llvm::zip(origin, type.getShape()))
    matrix = b.add(b.mul(matrix, b.number(size)), index);
  start = b.named(
      b.add(buildOffset(b, row, isAtEdge ? column : zero),
            b.mul(matrix, b.number(height * type.getShape().back() / unit))),
      name + "_start");
}

Value Descriptors::buildOffset(KernelBuilder &b, Value row,
                               Value column) const {
  Value units = b.binary<arith::DivUIOp>(column, b.number(unit));
  Value panel = b.binary<arith::DivUIOp>(column, b.number(unit * rowUnits));
  Value within = b.binary<arith::RemUIOp>(units, b.number(rowUnits));
  if (getTrailingZeros(column) >= llvm::Log2_64(unit * rowUnits))
    within = b.i32(0);
  return b.add(b.add(b.mul(panel, b.number(height * rowUnits)),
                     b.mul(row, b.number(rowUnits))),
               within);
}

Value Descriptors::build(KernelBuilder &b, Value across, Value k) const {
  Value offset = b.add(
      start, buildOffset(b, isTransposed() ? k : across,
                         b.add(firstColumn, isTransposed() ? across : k)));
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
  return b.named(MatrixDescriptorOp::create(b, b.getI64Type(), tile, offset,
                                            rowUnits * widestAccess, leading,
                                            stride),
                 name + "_matrix");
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

void WGMMAEmitter::emit(GemmOp op) {
  KernelBuilder b(op);
  WGMMAAttr mma = getWGMMA(op);
  MMAShape shape = mma.getShape();
  WarpSplit split = getWarpSplit(op);
  int64_t height = op.getC().getType().getDimSize(0) / split.rows;
  int64_t width = op.getC().getType().getDimSize(1) / split.columns;
  // Which of `count` parts of `size` the warpgroup has, where each goes to
  // `below` consecutive warpgroups.
  auto buildFirst = [&](int64_t count, int64_t below, int64_t size) {
    if (count == 1)
      return b.i32(0);
    Value part = b.binary<arith::DivUIOp>(getWarpgroup(op), b.number(below));
    if (count * below != split.getGroupCount())
      part = b.binary<arith::RemUIOp>(part, b.number(count));
    return b.mul(part, b.number(size));
  };
  Value aRegisters = locals.lookupOrNull(op.getA());
  std::optional<Descriptors> left;
  if (!aRegisters)
    left.emplace(b, op, GemmOperand::A, buildFirst(split.rows, 1, height),
                 height);
  Descriptors right(b, op, GemmOperand::B,
                    buildFirst(split.columns, split.rows, width), width);
  Value keepsC = op.mayClear() ? b.negate(op.getClearAccum()) : b.boolean(true);

  pin(b, op.getA());
  if (!op.alwaysClears())
    pin(b, op.getC());
  WgmmaFenceOp::create(b);
  // A lane holds a quarter of each of its rows, and two rows of every 64.
  int64_t aPitch = op.getK() / 4;
  int64_t cPitch = width / 4;
  unrolled(b, op.getK() / shape.k, "step", [&](Value step) {
    Value k = b.mul(step, b.number(shape.k));
    Value accumulate = b.either(b.less(b.i32(0), step), keepsC);
    unrolled(b, height / shape.m, "m", [&](Value m) {
      Value a = aRegisters;
      Value aOffset;
      if (aRegisters)
        aOffset = b.add(b.mul(m, b.number(2 * aPitch)),
                        b.mul(step, b.number(shape.k / 4)));
      else
        a = left->build(b, b.mul(m, b.number(shape.m)), k);
      unrolled(b, width / shape.n, "n", [&](Value n) {
        Value columns = right.build(b, b.mul(n, b.number(shape.n)), k);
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

void WGMMAEmitter::emit(GemmWaitOp op) {
  KernelBuilder b(op);
  WgmmaWaitOp::create(b, op.getPending());
  pin(b, op.getTiles());
}
