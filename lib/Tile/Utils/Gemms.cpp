//===- Gemms.cpp - What lowerings of a GEMM share -------------------------===//

#include "Tile/Utils/Gemms.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Utils/Addressing.h"

using namespace mlir;
using namespace mlir::tile;

void tile::whenClearing(KernelBuilder &b, GemmOp op,
                        function_ref<void()> body) {
  if (op.mayClear())
    b.when(op.alwaysClears() ? Value() : op.getClearAccum(), body);
}

void tile::buildClearLoop(KernelBuilder &b, GemmOp op) {
  whenClearing(b, op, [&] {
    b.parallel(getSizes(op.getC()), [&](ValueRange at) {
      auto [tile, indices] = locate(b, op.getC(), at);
      b.store(b.constant(getValueType(tile.getType()), 0), tile, indices);
    });
  });
}
