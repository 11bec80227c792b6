//===- Walk.cpp - Find the ops under an op --------------------------------===//

#include "Tile/IR/Walk.h"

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
