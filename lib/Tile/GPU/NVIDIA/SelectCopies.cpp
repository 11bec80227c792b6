//===- SelectCopies.cpp - Choose the instruction of each copy -------------===//
//
// Before, in a pipelined loop:
//   %rows = tile.slice %A[%top, %left] dims [0, 1]
//   tile.copy %rows to %a
// After:
//   tile.parallel (%i, %j)
//     tile_machine.copy_element %A[%top + %i, %left + %j] to %a[%i, %j]
//
// This is the first pass to take a `tile.copy` apart, so it sees the tensor,
// the box, the origin, the padding and the hints. It selects `cp.async`, whose
// form is a loop of element copies: threads share them out like any other loop,
// and widening gathers each thread's into instructions. The copies that it
// leaves become loads and stores in `--tile-expand-collectives`.
//
//===----------------------------------------------------------------------===//

#include "Memory/ElementCopies.h"
#include "Pipeline/Producers.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Bounds.h"
#include "Tile/Utils/Preconditions.h"
#include "Tile/Utils/Remarks.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SELECTCOPIES
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Why `cp.async` cannot serve `copy`, or an empty string.
static StringRef findObstacle(CopyOp copy) {
  if (getScope(copy.getSource()) != Scope::Global ||
      getScope(copy.getDest()) != Scope::Shared)
    return "it does not go from a tensor to a shared tile";
  if (copy.getAtomic() || getValueType(copy.getSource().getType()) !=
                              getValueType(copy.getDest().getType()))
    return "it converts or combines its elements";
  if (copy->getParentOfType<ParallelOp>())
    return "it is part of a parallel loop";
  if (!isInPipeline(copy))
    return "it is not in a pipelined loop";
  return "";
}

/// Null where the padding is the zero that the instruction fills in itself.
static Value getSpecialPadding(CopyOp copy) {
  Value padding = copy.getPadding();
  return !padding || isZeroBits(padding) ? Value() : padding;
}

static void copyElement(KernelBuilder &b, CopyOp copy, ValueRange at) {
  IndexAnalysis analysis;
  auto [tensor, from] = locate(b, copy.getSource(), at);
  auto [tile, to] = locate(b, copy.getDest(), at);
  if (Value hasPlace = buildIsInsideBuffer(
          b, analysis, tile, to,
          buildIsInsideSlice(b, analysis, copy.getDest(), at)))
    b.setInsertionPointToStart(
        scf::IfOp::create(b, hasPlace, /*withElseRegion=*/false).thenBlock());

  Value isInSlice = buildIsInsideSlice(b, analysis, copy.getSource(), at);
  Value padding = getSpecialPadding(copy);
  Value isRead = padding
                     ? buildIsInsideBuffer(b, analysis, tensor, from, isInSlice)
                     : isInSlice;
  if (isRead == isInSlice) {
    CopyElementOp::create(b, tensor, from, tile, to, isInSlice, Value());
    return;
  }
  if (isInSlice)
    padding = b.select(isInSlice, padding, b.constant(padding.getType(), 0));
  CopyElementOp::create(b, tensor, from, tile, to, isRead, padding,
                        /*inBounds=*/true);
}

namespace {

struct SelectCopiesPass : tile::impl::SelectCopiesBase<SelectCopiesPass> {
  void runOnOperation() override {
    for (CopyOp copy : collect<CopyOp>(getOperation())) {
      if (StringRef obstacle = findObstacle(copy); !obstacle.empty()) {
        if (copy.getAsync())
          reportMissed(copy.getLoc(), "pipeline",
                       "this copy is synchronous: " + obstacle);
        continue;
      }
      if (failed(requireShapes(copy)))
        return signalPassFailure();
      KernelBuilder b(copy);
      b.forEach(getPaddedExtents(copy.getSource(), copy.getDest()),
                [&](ValueRange at) { copyElement(b, copy, at); });
      copy.erase();
    }
  }
};

} // namespace
