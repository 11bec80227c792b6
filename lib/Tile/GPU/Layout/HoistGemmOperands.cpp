//===- HoistGemmOperands.cpp - Keep a loop's operands in registers --------===//
//
// Before, as for the queries of an attention block:
//   for each block of keys
//     tile.gemm %q, %keys, %scores
// After, if the loop's other fragments leave registers for it:
//   tile.parallel (%i, %k)  q_hoisted[i, k] = q[i, k]
//   for each block of keys
//     tile.gemm %q_hoisted, %keys, %scores
//
// Runs after --tile-gpu-assign-layouts, since the layouts say how many
// registers are left.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "Layout/Staging.h"
#include "NVIDIA/Machine.h"
#include "Preconditions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/MMA.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_HOISTGEMMOPERANDS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// For addresses, and for the operands that are loaded in each step of K.
constexpr int64_t spareRegisters = 40;

static int64_t countRegisters(Value tile, const Layout &layout) {
  int64_t bytes = getElementBytes(tile.getType());
  for (auto [dim, extent] :
       llvm::enumerate(cast<ShapedType>(tile.getType()).getShape()))
    bytes *= layout.getLocalExtent(static_cast<int>(dim), extent);
  return llvm::divideCeilSigned(bytes, 4);
}

static void hoistOperand(GemmOp op, GemmOperand operand, Operation *loop) {
  Value tile = getMatrix(op, operand);
  // An asynchronous instruction reads shared memory at no cost to its threads.
  if (getInstruction(op).isAsynchronous() || getScope(tile) != Scope::Shared ||
      !tile.getDefiningOp<AllocOp>() || !isDefinedOutside(tile, loop) ||
      !getInstruction(op).acceptsScope(operand, Scope::Fragment))
    return;
  Layout layout = getOperandLayout(op, operand);
  int64_t registers = spareRegisters + countRegisters(tile, layout);
  DenseSet<Value> counted;
  for (const Access &access : getAccesses(loop)) {
    if (access.storage == tile && access.writes)
      return;
    if (getScope(access.storage) == Scope::Fragment &&
        counted.insert(access.storage).second)
      registers +=
          countRegisters(access.storage, getFragmentLayout(access.storage));
  }
  if (registers >
      std::min(Architecture::threadRegisters,
               Architecture::registers /
                   op->getParentOfType<KernelOp>().getThreadCount()))
    return;

  KernelBuilder b(loop);
  auto type = cast<MemRefType>(tile.getType());
  Value hoisted =
      b.alloc(type.getShape(), type.getElementType(), Scope::Fragment,
              describe(tile, "operand") + "_hoisted");
  setLayout(hoisted.getDefiningOp(), layout);
  setLayout(buildCopy(b, tile, hoisted), layout);
  getMatrixMutable(op, operand).set(hoisted);
}

namespace {

struct HoistGemmOperandsPass
    : tile::impl::HoistGemmOperandsBase<HoistGemmOperandsPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      if (failed(requireLayouts(kernel)))
        return signalPassFailure();
      for (GemmOp op : collect<GemmOp>(kernel))
        if (Operation *loop = op->getParentOp();
            isCountedLoop(loop) && !signalsOthers(loop))
          for (GemmOperand operand : {GemmOperand::A, GemmOperand::B})
            hoistOperand(op, operand, loop);
    }
  }
};

} // namespace
