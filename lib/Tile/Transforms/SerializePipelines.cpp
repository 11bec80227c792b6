//===- SerializePipelines.cpp - Run pipelined loops serially --------------===//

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
