//===- LowerMMA.cpp - One thread's part in a GEMM -------------------------===//
//
// A GEMM whose instruction is `mma.sync` becomes
//
//   zero the thread's elements of C, if it clears them
//   for each step of K
//     load the warp's rows of A and columns of B for that step
//     for each 16 rows, for each 8 columns: tile_nvidia.mma
//
// An operand is held as groups of eight rows of A, or columns of B, of which
// each lane has one, with its share of K consecutive.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/LowerMMA.h"
#include "Layout/LayoutCode.h"
#include "Layout/MatrixLoads.h"
#include "NVIDIA/LowerWGMMA.h"
#include "NVIDIA/Machine.h"
#include "Tile/GPU/NVIDIA/IR/Attributes.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Gemms.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t groupRows = 8;
constexpr int64_t lanesPerRow = warpSize / groupRows;

namespace {

/// Where a lane's elements for one step are.
struct Registers {
  Value tile;
  Value offset;
  /// From one group to the next.
  int64_t pitch;
  /// The pitch that `tile_nvidia.mma` takes.
  int64_t rowPitch = pitch;
  bool interleaved = false;
};

/// Brings A or B into registers, a step of K at a time.
class OperandLoader {
public:
  OperandLoader(GemmOp op, GemmOperand operand, MMASyncAttr instruction,
                Value rank)
      : op(op), operand(operand), stepK(instruction.getK()),
        region(getMatrix(op, operand)), layout(getOperandLayout(op, operand)),
        kDim(getKDim(op, operand)),
        groups(layout.getLocalExtent(
            1 - kDim, cast<ShapedType>(region.getType()).getDimSize(1 - kDim))),
        share(stepK / lanesPerRow),
        perWord(wordBytes / getElementBytes(region.getType())), rank(rank) {}

  Registers load(KernelBuilder &b, Value step, const IRMapping &locals) const;

  int64_t getGroups() const { return groups; }

private:
  SmallVector<Value> getPlace(Value across, Value k) const {
    return kDim == 0 ? SmallVector<Value>{k, across}
                     : SmallVector<Value>{across, k};
  }
  void loadMatrices(KernelBuilder &b, Value step, Value registers) const;
  void loadElements(KernelBuilder &b, Value step, Value registers,
                    Value local) const;

  GemmOp op;
  GemmOperand operand;
  /// The K of one instruction.
  int64_t stepK;
  Value region;
  Layout layout;
  int kDim;
  int64_t groups;
  /// How many elements of a row one lane holds in a step.
  int64_t share;
  /// How many elements make a 32-bit word.
  int64_t perWord;
  Value rank;
};

} // namespace

void OperandLoader::loadMatrices(KernelBuilder &b, Value step,
                                 Value registers) const {
  int64_t words = share / perWord;
  int64_t count = getAlignment(groups * words, 4);
  int64_t wordK = stepK / words;
  int across = 1 - kDim;
  // Lane `8m + r` points at row `r` of matrix `m`. B's words count fastest.
  SmallVector<Digit> digits{{groupRows, 0, 1},
                            {words, kDim, wordK},
                            {count / words, across, groupRows},
                            {4 / count}};
  // An instruction's A is four consecutive registers, in which rows alternate.
  if (operand == GemmOperand::A)
    std::swap(digits[1], digits[2]);
  int64_t below = 1;
  for (const Digit &digit : layout.split(warpSize))
    if ((below *= digit.size) > warpSize)
      digits.push_back(digit);
  Layout lanes(digits);
  Value laneAcross = b.named(buildThreadOffset(b, lanes, across, rank),
                             operand == GemmOperand::A ? "lane_m" : "lane_n");
  Value k = b.add(b.named(buildThreadOffset(b, lanes, kDim, rank), "lane_k"),
                  b.mul(step, b.number(stepK)));
  unrolled(b, groups * words / count, "part", [&](Value part) {
    auto [tile, indices] =
        locate(b, region,
               getPlace(b.add(laneAcross,
                              b.mul(part, b.number(count / words * groupRows))),
                        k));
    LoadMatrixOp::create(
        b, getStorage(tile),
        b.resize(buildOffset(b, tile, indices), b.getI32Type()), registers,
        b.mul(part, b.number(count * perWord)), count,
        /*transpose=*/kDim == 0);
  });
}

void OperandLoader::loadElements(KernelBuilder &b, Value step, Value registers,
                                 Value local) const {
  unrolled(b, groups, "group", [&](Value group) {
    unrolled(b, share, "k", [&](Value k) {
      SmallVector<Value> at =
          getPlace(group, b.add(b.mul(step, b.number(share)), k));
      if (!local)
        for (auto [dim, index] : llvm::enumerate(at))
          index =
              b.add(buildThreadOffset(b, layout, static_cast<int>(dim), rank),
                    buildLocalOffset(b, layout, static_cast<int>(dim), index));
      auto [tile, indices] = locate(b, local ? local : region, at);
      b.store(b.load(tile, indices), registers, {group, k});
    });
  });
}

Registers OperandLoader::load(KernelBuilder &b, Value step,
                              const IRMapping &locals) const {
  Value local = locals.lookupOrNull(region);
  if (local && kDim == 1)
    return {local, b.mul(step, b.number(share)),
            cast<MemRefType>(local.getType()).getDimSize(1)};
  Value registers = b.alloc(
      {groups, share}, getElementTypeOrSelf(region), Scope::Local,
      describe(getStorage(region), operand == GemmOperand::A ? "a" : "b") +
          "_regs");
  if (!local && findMatrixLoad(op, operand)) {
    loadMatrices(b, step, registers);
    return {registers, b.i32(0), share, perWord,
            /*interleaved=*/true};
  }
  loadElements(b, step, registers, local);
  return {registers, b.i32(0), share};
}

void tile::emitMMASync(KernelBuilder &b, GemmOp op, const IRMapping &locals,
                       Value rank) {
  auto instruction = cast<MMASyncAttr>(op.getMmaAttr());
  OperandLoader left(op, GemmOperand::A, instruction, rank);
  OperandLoader right(op, GemmOperand::B, instruction, rank);
  Value accumulator = locals.lookup(op.getC());
  int64_t pitch = 2 * right.getGroups();
  whenClearing(b, op, [&] {
    Value zero = b.constant(instruction.getElementType(GemmOperand::C), 0);
    unrolled(b, left.getGroups(), "row", [&](Value row) {
      unrolled(b, pitch, "column", [&](Value column) {
        b.store(zero, accumulator, {row, column});
      });
    });
  });
  unrolled(b, op.getK() / instruction.getK(), "step", [&](Value step) {
    Registers rows = left.load(b, step, locals);
    Registers columns = right.load(b, step, locals);
    unrolled(b, left.getGroups() / 2, "m", [&](Value m) {
      unrolled(b, right.getGroups(), "n", [&](Value n) {
        MmaOp::create(
            b, rows.tile,
            b.add(b.mul(m, b.number(2 * rows.pitch)), rows.offset),
            columns.tile,
            b.add(b.mul(n, b.number(columns.pitch)), columns.offset),
            accumulator,
            b.add(b.mul(m, b.number(2 * pitch)), b.mul(n, b.number(2))),
            rows.rowPitch, rows.interleaved, pitch, instruction.getK(),
            instruction.getA(), instruction.getB());
      });
    });
  });
}

LogicalResult tile::requireKnownInstructions(KernelOp kernel) {
  for (GemmOp op : collect<GemmOp>(kernel)) {
    if (!isa<MMASyncAttr, WGMMAAttr>(op.getMmaAttr()))
      return op.emitOpError("has no lowering for ") << op.getMmaAttr();
    if (isa<WGMMAAttr>(op.getMmaAttr()) &&
        failed(WGMMAEmitter::requireReady(op)))
      return failure();
  }
  return success();
}

bool tile::isTensorCoreOp(Operation *op) { return isa<MmaOp, WgmmaOp>(op); }
