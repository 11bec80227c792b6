//===- MarkParameters.cpp - What a call may overlap -----------------------===//

#include "Tile/Analysis/InPlace.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Transforms/Utils.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MARKPARAMETERS
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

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

  DenseSet<Value> mayOverlap;
  for (BlockArgument output : tensors) {
    if (llvm::none_of(accesses, [&](const Access &access) {
          return access.storage == output && access.writes;
        }))
      continue;
    unsigned position = output.getArgNumber();
    program.setArgAttr(position, attr::written, b.getUnitAttr());
    SmallVector<int32_t> inputs;
    for (BlockArgument input : tensors)
      if (!program.getArgAttr(position, attr::workspace) && input != output &&
          canRunInPlace(analysis, accesses, output, input)) {
        inputs.push_back(static_cast<int32_t>(input.getArgNumber()));
        mayOverlap.insert(input);
        mayOverlap.insert(output);
      }
    if (!inputs.empty())
      program.setArgAttr(position, attr::inPlace,
                         b.getDenseI32ArrayAttr(inputs));
  }
  for (BlockArgument tensor : tensors)
    if (!mayOverlap.contains(tensor))
      program.setArgAttr(tensor.getArgNumber(), attr::noalias, b.getUnitAttr());
}

namespace {

struct MarkParametersPass : tile::impl::MarkParametersBase<MarkParametersPass> {
  void runOnOperation() override {
    llvm::for_each(getPrograms(getOperation()), markParameters);
  }
};

} // namespace
