//===- SerializePipelines.cpp - Run pipelined loops serially --------------===//
//
// Before:
//   tile.pipelined %k = %c0 to %n stages(3) : i32 {
// After:
//   scf.for %k = %c0 to %n step %c1 : i32 {
//
// Needs no earlier pass.
//
//===----------------------------------------------------------------------===//

#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/Loops.h"

namespace mlir::tile {
#define GEN_PASS_DEF_SERIALIZEPIPELINES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct SerializePipelinesPass
    : tile::impl::SerializePipelinesBase<SerializePipelinesPass> {
  void runOnOperation() override {
    for (PipelinedOp loop : collect<PipelinedOp>(getOperation()))
      serialize(loop);
  }
};

} // namespace
