//===- LowerMMA.cpp - One thread's part in a matrix product ---------------===//
//
// A product becomes
//
//   for each step of K
//     load the warp's rows of A and columns of B for that step
//     for each 16 rows, for each 8 columns: tile_nvidia.mma
//
// A factor is held as groups of eight rows of A, or columns of B, of which each
// lane has one, with its share of the depth consecutive.
//
//===----------------------------------------------------------------------===//

#include "NVIDIA/LowerMMA.h"
#include "Layout/LayoutCode.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/TensorCores.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Addressing.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t groupRows = 8;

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

class Factor {
public:
  Factor(GemmOp op, Operand operand, const MatrixInstruction &instruction,
         Value rank)
      : op(op), operand(operand), instruction(instruction),
        region(getOperand(op, operand)),
        layout(getOperandLayout(op, operand, getWarpSplit(op))),
        depthDim(getDepthDim(op, operand)),
        groups(layout.getLocalExtent(
            1 - depthDim,
            cast<ShapedType>(region.getType()).getDimSize(1 - depthDim))),
        share(instruction.depth / 4), rank(rank) {}

  Registers load(KernelBuilder &b, Value step, const IRMapping &locals) const;

  int64_t getGroups() const { return groups; }

private:
  SmallVector<Value> getPlace(Value across, Value depth) const {
    return depthDim == 0 ? SmallVector<Value>{depth, across}
                         : SmallVector<Value>{across, depth};
  }
  void loadMatrices(KernelBuilder &b, Value step, Value registers) const;
  void loadElements(KernelBuilder &b, Value step, Value registers,
                    Value local) const;

  GemmOp op;
  Operand operand;
  MatrixInstruction instruction;
  Value region;
  Layout layout;
  int depthDim;
  int64_t groups;
  /// How many elements of a row one lane holds in a step.
  int64_t share;
  Value rank;
};

} // namespace

void Factor::loadMatrices(KernelBuilder &b, Value step, Value registers) const {
  int64_t words = instruction.getWords();
  int64_t count = getAlignment(groups * words, 4);
  int64_t wordDepth = instruction.depth / words;
  int across = 1 - depthDim;
  // Lane `8m + r` points at row `r` of matrix `m`. B's words count fastest.
  SmallVector<Digit> digits{{groupRows, 0, 1},
                            {words, depthDim, wordDepth},
                            {count / words, across, groupRows},
                            {4 / count}};
  // An instruction's A is four consecutive registers, in which rows alternate.
  if (operand == Operand::A)
    std::swap(digits[1], digits[2]);
  int64_t below = 1;
  for (const Digit &digit : layout.split(warpSize))
    if ((below *= digit.size) > warpSize)
      digits.push_back(digit);
  Layout lanes(digits);
  Value laneAcross = b.named(buildThreadOffset(b, lanes, across, rank),
                             operand == Operand::A ? "lane_m" : "lane_n");
  Value depth =
      b.add(b.named(buildThreadOffset(b, lanes, depthDim, rank), "lane_k"),
            b.mul(step, b.number(instruction.depth)));
  unrolled(b, groups * words / count, "part", [&](Value part) {
    auto [tile, indices] =
        locate(b, region,
               getPlace(b.add(laneAcross,
                              b.mul(part, b.number(count / words * groupRows))),
                        depth));
    LoadMatrixOp::create(
        b, getStorage(tile),
        b.resize(buildOffset(b, tile, indices), b.getI32Type()), registers,
        b.mul(part, b.number(count * instruction.perWord)), count,
        /*transpose=*/depthDim == 0);
  });
}

void Factor::loadElements(KernelBuilder &b, Value step, Value registers,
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

Registers Factor::load(KernelBuilder &b, Value step,
                       const IRMapping &locals) const {
  Value local = locals.lookupOrNull(region);
  if (local && depthDim == 1)
    return {local, b.mul(step, b.number(share)),
            cast<MemRefType>(local.getType()).getDimSize(1)};
  Value registers =
      b.alloc({groups, share}, getElementTypeOrSelf(region), Scope::Local,
              describe(getStorage(region), operand == Operand::A ? "a" : "b") +
                  "_regs");
  if (!local && canLoadMatrices(op, operand)) {
    loadMatrices(b, step, registers);
    return {registers, b.i32(0), share, instruction.perWord,
            /*interleaved=*/true};
  }
  loadElements(b, step, registers, local);
  return {registers, b.i32(0), share};
}

void tile::emitProduct(KernelBuilder &b, GemmOp op, const IRMapping &locals,
                       Value rank) {
  MatrixInstruction instruction = *chooseInstruction(op);
  Factor left(op, Operand::A, instruction, rank);
  Factor right(op, Operand::B, instruction, rank);
  Value sums = locals.lookup(op.getC());
  int64_t pitch = 2 * right.getGroups();
  int64_t depth = op.getA().getType().getDimSize(getDepthDim(op, Operand::A));
  unrolled(b, depth / instruction.depth, "step", [&](Value step) {
    Registers rows = left.load(b, step, locals);
    Registers columns = right.load(b, step, locals);
    unrolled(b, left.getGroups() / 2, "m", [&](Value m) {
      unrolled(b, right.getGroups(), "n", [&](Value n) {
        MmaOp::create(
            b, rows.tile,
            b.add(b.mul(m, b.number(2 * rows.pitch)), rows.offset),
            columns.tile,
            b.add(b.mul(n, b.number(columns.pitch)), columns.offset), sums,
            b.add(b.mul(m, b.number(2 * pitch)), b.mul(n, b.number(2))),
            rows.rowPitch, rows.interleaved, pitch, instruction.depth,
            instruction.lhs, instruction.rhs);
      });
    });
  });
}
