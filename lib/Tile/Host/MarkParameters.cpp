//===- MarkParameters.cpp - What a call may overlap -----------------------===//
//
// Before:
//   func.func @copy(%X: memref<64xf32>, %Y: memref<64xf32>) {
//     tile.parallel (%i) in (64) { Y[i] = X[i] }
// After:
//   func.func @copy(%X: memref<64xf32>,
//       %Y: memref<64xf32> {tile.in_place = array<i32: 0>, tile.written}) {
//
// Runs after --tile-resolve-signature and --tile-expand-collectives, and before
// every pass that asks whether two tensors may alias.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/InPlace.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Host/Passes.h"
#include "Tile/Utils/Addressing.h"
#include "Tile/Utils/Programs.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MARKPARAMETERS
#include "Tile/Host/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Whether the call itself allocates a parameter, so that it overlaps no input.
/// An export's caller supplies the results, and so may one of a CPU's library.
static bool isFresh(func::FuncOp program, unsigned position) {
  return program.getArgAttr(position, attr::workspace) ||
         (program.getArgAttr(position, attr::result) &&
          TargetAttr::lookup(program).isGPU() &&
          !program->hasAttr(attr::exported));
}

static void markParameters(func::FuncOp program) {
  Builder b(program);
  IndexAnalysis analysis;
  SmallVector<Access> accesses = getAccesses(program);
  SmallVector<BlockArgument> tensors(
      llvm::make_filter_range(program.getArguments(), [](Value parameter) {
        return isa<MemRefType>(parameter.getType());
      }));

  // A view may have wider elements than its tensor.
  for (const Access &access : accesses)
    if (auto tensor = dyn_cast<BlockArgument>(access.storage);
        tensor && getElementBytes(access.region.getType()) >
                      getElementBytes(tensor.getType()))
      requireAlignment(tensor, getElementBytes(access.region.getType()));

  for (BlockArgument output : tensors) {
    if (llvm::none_of(accesses, [&](const Access &access) {
          return access.storage == output && access.writes;
        }))
      continue;
    unsigned position = output.getArgNumber();
    program.setArgAttr(position, attr::written, b.getUnitAttr());
    SmallVector<int32_t> inputs;
    for (BlockArgument input : tensors)
      if (!isFresh(program, position) && input != output &&
          !isFresh(program, input.getArgNumber()) &&
          canRunInPlace(analysis, accesses, output, input))
        inputs.push_back(static_cast<int32_t>(input.getArgNumber()));
    if (!inputs.empty())
      program.setArgAttr(position, attr::inPlace,
                         b.getDenseI32ArrayAttr(inputs));
  }
}

namespace {

struct MarkParametersPass : tile::impl::MarkParametersBase<MarkParametersPass> {
  void runOnOperation() override {
    llvm::for_each(getPrograms(getOperation()), markParameters);
  }
};

} // namespace
