//===- Walk.cpp - Find the ops under an op --------------------------------===//

#include "Tile/IR/Walk.h"
#include "Tile/IR/Ops.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::contains(Operation *root,
                    function_ref<bool(Operation *)> predicate) {
  return root
      ->walk<WalkOrder::PreOrder>([&](Operation *op) {
        return predicate(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool tile::isCountedLoop(Operation *op) {
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  return loop && !isa<IterationSpaceOpInterface>(op) &&
         loop.getSingleInductionVar();
}
