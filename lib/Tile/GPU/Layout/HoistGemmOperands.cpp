//===- HoistGemmOperands.cpp - Keep constant operands in registers
//-===//
//
// The queries of an attention block are read from shared memory once, before
// the loop over keys, if the loop's other fragments leave registers for them.
//
//===----------------------------------------------------------------------===//

#include "Layout/LayoutCode.h"
#include "Layout/Staging.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/TensorCores.h"
#include "Preconditions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_HOISTGEMMOPERANDS
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t registerFile = 1 << 16;
constexpr int64_t maxRegisters = 255;
/// For addresses, and for the factors that pattern through.
constexpr int64_t spareRegisters = 40;

static int64_t countRegisters(Value tile, const Layout &layout) {
  int64_t bytes = getElementBytes(tile.getType());
  for (auto [dim, extent] :
       llvm::enumerate(cast<ShapedType>(tile.getType()).getShape()))
    bytes *= layout.getLocalExtent(static_cast<int>(dim), extent);
  return llvm::divideCeilSigned(bytes, 4);
}

static void keepFactor(GemmOp op, Operand factor, Operation *loop) {
  Value tile = getOperand(op, factor);
  if (getScope(tile) != Scope::Shared || !tile.getDefiningOp<AllocOp>() ||
      !isDefinedOutside(tile, loop))
    return;
  Layout layout = getOperandLayout(op, factor, getWarpSplit(op));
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
      std::min(maxRegisters,
               registerFile / op->getParentOfType<KernelOp>().getThreadCount()))
    return;

  KernelBuilder b(loop);
  auto type = cast<MemRefType>(tile.getType());
  Value kept = b.alloc(type.getShape(), type.getElementType(), Scope::Fragment,
                       describe(tile, "factor") + "_kept");
  setLayout(kept.getDefiningOp(), layout);
  setLayout(buildCopy(b, tile, kept), layout);
  op->setOperand(llvm::to_underlying(factor), kept);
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
            isa<scf::ForOp, PipelinedOp>(loop) && !signalsOthers(loop))
          for (Operand factor : {Operand::A, Operand::B})
            keepFactor(op, factor, loop);
    }
  }
};

} // namespace
