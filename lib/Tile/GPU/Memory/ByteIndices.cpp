//===- ByteIndices.cpp - Take indices out of a word of bytes --------------===//

#include "Memory/ByteIndices.h"
#include "NVIDIA/Machine.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `tile` is registers that only wide loads fill, with whole words.
static bool holdsWords(Value tile) {
  auto type = cast<MemRefType>(tile.getType());
  return getScope(tile) == Scope::Local && type.getRank() == 1 &&
         type.getNumElements() % wordBytes == 0 &&
         tile.getDefiningOp<AllocOp>() &&
         llvm::all_of(tile.getUsers(), llvm::IsaPred<WriteOp, ReadOp, LoadOp>);
}

static bool isIndex(Value value) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    auto access = dyn_cast<AccessOpInterface>(user);
    return access && llvm::is_contained(access.getIndices(), value);
  });
}

void tile::extractByteIndices(KernelOp kernel) {
  for (arith::ExtUIOp index : collect<arith::ExtUIOp>(kernel)) {
    auto load = index.getIn().getDefiningOp<LoadOp>();
    if (!load || !load.getType().isInteger(8) ||
        !index.getType().isInteger(32) || !isIndex(index) ||
        !holdsWords(load.getBuffer()))
      continue;
    KernelBuilder b(load);
    Value place = b.resize(load.getIndices()[0], b.getI32Type());
    Value word = ReadOp::create(b, b.getI32Type(), load.getBuffer(),
                                b.div(place, b.number(wordBytes)));
    index.replaceAllUsesWith(
        ExtractByteOp::create(b, index.getLoc(), word,
                              b.rem(place, b.number(wordBytes)))
            .getResult());
  }
}
