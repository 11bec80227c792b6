//===- ExpandShuffles.cpp - Shuffle 32 bits at a time ---------------------===//
//
// Before: a shuffle of any scalar.
//   %y = tile.shuffle xor %x, %lane width(32) mask(%all) : i8
// After: only shuffles of i32 and f32. A value of 64 bits takes two.
//   %word = arith.extui %x : i8 to i32
//   %moved = tile.shuffle xor %word, %lane width(32) mask(%all) : i32
//   %y = arith.trunci %moved : i32 to i8
//
// Runs after the mapping, which adds shuffles of its own.
//
//===----------------------------------------------------------------------===//

#include "PassIncludes.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDSHUFFLES
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void expand(ShuffleOp op) {
  constexpr unsigned wordBits = 32;
  unsigned width = op.getType().getIntOrFloatBitWidth();
  if (width == wordBits)
    return;

  KernelBuilder b(op);
  Type word = b.getI32Type();
  Type integer = b.getIntegerType(width);
  auto move = [&](Value bits) -> Value {
    return ShuffleOp::create(b, op.getKind(), bits, op.getLane(), op.getWidth(),
                             op.getMask());
  };
  Value bits = b.createOrFold<arith::BitcastOp>(integer, op.getValue());
  Value moved;
  if (width < wordBits) {
    moved = arith::TruncIOp::create(
        b, integer, move(arith::ExtUIOp::create(b, word, bits)));
  } else {
    auto moveHalf = [&](Value half, StringRef name) -> Value {
      return arith::ExtUIOp::create(b, integer,
                                    b.named(move(b.resize(half, word)), name));
    };
    Value shift = b.i64(wordBits);
    Value low = moveHalf(bits, "low");
    Value high = moveHalf(b.binary<arith::ShRUIOp>(bits, shift), "high");
    moved = b.either(b.binary<arith::ShLIOp>(high, shift), low);
  }
  Value result = b.createOrFold<arith::BitcastOp>(op.getType(), moved);
  result.setLoc(op.getLoc());
  op.replaceAllUsesWith(result);
  op.erase();
}

namespace {

struct ExpandShufflesPass : tile::impl::ExpandShufflesBase<ExpandShufflesPass> {
  void runOnOperation() override { getOperation().walk(expand); }
};

} // namespace
