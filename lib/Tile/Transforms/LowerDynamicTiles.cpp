//===- LowerDynamicTiles.cpp - Give tiles of run-time shape a room --------===//
//
// Before:
//   %table = tile.alloc_dynamic sizes(%n) : memref<?xf32, #shared>
// After, on a CPU:
//   tile_machine.assume %n <= 65536
//   %room = tile.alloc : memref<65536xf32, #shared>
//   %table = tile.view %room sizes(%n) : ... to memref<?xf32, #shared>
//
// On a GPU the room has one element until --tile-gpu-allocate-shared knows how
// much the other tiles leave.
//
// Runs after the checks, which must see the tile's own shape.
//
//===----------------------------------------------------------------------===//

#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Transforms/Passes.h"
#include "Tile/Utils/DynamicTiles.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERDYNAMICTILES
#include "Tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// More than a block of any GPU has, so a call that fits there fits a CPU.
constexpr int64_t cpuRoomBytes = int64_t(256) * 1024;

static LogicalResult lower(AllocDynamicOp tile) {
  KernelBuilder b(tile);
  MemRefType type = tile.getType();
  Value room = AllocOp::create(
      b, tile.getLoc(), getTileType(1, type.getElementType(), Scope::Shared));
  auto view = ViewOp::create(b, tile.getLoc(), type, room, tile.getSizes());
  tile.replaceAllUsesWith(view.getResult());
  tile.erase();
  return TargetAttr::lookup(view).isGPU() ? success()
                                          : reserveRoom(view, cpuRoomBytes);
}

namespace {

struct LowerDynamicTilesPass
    : tile::impl::LowerDynamicTilesBase<LowerDynamicTilesPass> {
  void runOnOperation() override {
    for (AllocDynamicOp tile : collect<AllocDynamicOp>(getOperation()))
      if (failed(lower(tile)))
        return signalPassFailure();
  }
};

} // namespace
