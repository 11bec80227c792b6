//===- PrefetchRows.cpp - Fetch the next row during work on this one ------===//
//
// A kernel that reads a row and then makes more passes over it leaves memory
// idle during those passes. The costliest of them gains a prefetch of the row
// that this core reads next: that of the next trip, or of the next block.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Recompute.h"
#include "Vectorize/LaneCost.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PREFETCHROWS
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t minRowBytes = 1024;
/// A longer row would leave the second-level cache before it was used.
constexpr int64_t maxRowBytes = int64_t(128) * 1024;

/// The length of the one long dimension of `loop`, or zero.
static int64_t getRowLength(ParallelOp loop) {
  ArrayRef<int64_t> extents = loop.getStaticExtents();
  bool isRow =
      llvm::all_of(extents.drop_back(), [](int64_t n) { return n == 1; });
  return isRow && collect<ParallelOp>(loop).size() == 1
             ? std::max<int64_t>(extents.back(), 0)
             : 0;
}

/// A pass that writes a tensor keeps memory busy already, so it comes last.
static ParallelOp findCostliestPass(ParallelOp reader) {
  ParallelOp costliest;
  std::pair<bool, int64_t> highest{false, 0};
  for (Operation *op = reader->getNextNode(); op; op = op->getNextNode()) {
    auto pass = dyn_cast<ParallelOp>(op);
    if (!pass || getRowLength(pass) != getRowLength(reader))
      continue;
    bool isIdle = llvm::none_of(getAccesses(pass), [](const Access &use) {
      return use.writes && getScope(use.storage) == Scope::Global;
    });
    if (std::pair rank(isIdle, estimateCost(pass.getBody())); rank > highest) {
      highest = rank;
      costliest = pass;
    }
  }
  return costliest;
}

static void prefetchNextRow(LoadOp load, ParallelOp reader, ParallelOp pass) {
  // The counter that steps from row to row is the fastest one around them.
  Operation *outer = reader->getParentOp();
  while (isa<scf::IfOp>(outer))
    outer = outer->getParentOp();
  if (isa<scf::WhileOp>(outer))
    return;
  Region &body = outer->getRegion(0);
  Value counter =
      isa<ParallelOp>(outer) ? body.getArguments().back() : body.getArgument(0);

  bool movesWithCounter = false;
  bool isPredictable =
      walkInputs(load.getIndices(), [&](Value input) -> WalkResult {
        movesWithCounter |= input == counter;
        if (isDefinedOutside(input, outer))
          return WalkResult::skip();
        if (Operation *op = input.getDefiningOp())
          return success(isPlainComputation(op));
        return success(isDefinedOutside(input, reader) ||
                       llvm::is_contained(reader.getCoordinates(), input));
      });
  if (!isPredictable || !movesWithCounter)
    return;

  KernelBuilder b(load);
  b.setInsertionPointToStart(pass.getBody());
  IRMapping next;
  next.map(counter, b.add(counter, b.number(1)));
  for (Value at : reader.getCoordinates())
    next.map(at, at == reader.getCoordinates().back()
                     ? b.resize(pass.getCoordinates().back(), at.getType())
                     : b.constant(at.getType(), 0));
  Value tensor = load.getBuffer();
  Value offset =
      buildOffset(b, tensor, recomputeAll(b, load.getIndices(), outer, next));
  PrefetchOp::create(b, tensor,
                     b.mul(b.resize(offset, b.getI64Type()),
                           b.number(getElementBytes(tensor.getType()))),
                     /*locality=*/3);
}

namespace {

struct PrefetchRowsPass : tile::impl::PrefetchRowsBase<PrefetchRowsPass> {
  void runOnOperation() override {
    for (ParallelOp reader : collect<ParallelOp>(getOperation())) {
      int64_t length = getRowLength(reader);
      ParallelOp pass = length == 0 ? ParallelOp() : findCostliestPass(reader);
      if (!pass)
        continue;
      Lanes lanes(reader.getCoordinates().back(), Lanes::unaligned);
      for (LoadOp load : collect<LoadOp>(reader)) {
        int64_t bytes = length * getElementBytes(load.getType());
        if (isa<BlockArgument>(load.getBuffer()) && bytes >= minRowBytes &&
            bytes <= maxRowBytes && succeeded(requireSizes(load)) &&
            lanes.getPattern(load) == LanePattern::Contiguous)
          prefetchNextRow(load, reader, pass);
      }
    }
  }
};

} // namespace
