//===- AllocateShared.cpp - Place shared tiles, reusing dead ones' bytes --===//
//
// Before:                        After:
//   %a = tile.alloc                %a = tile.alloc offset(0)
//   %b = tile.alloc                %b = tile.alloc offset(512)
//   use %a and %b                  use %a and %b
//   %c = tile.alloc                %c = tile.alloc offset(0)
//   use %c                         use %c
//
// The largest tile goes first, and each takes the lowest offset at which it
// overlaps no tile that is alive with it.
//
// Runs after every pass that adds a shared tile, and before barriers are
// placed, since tiles that share bytes need one between them.
//
//===----------------------------------------------------------------------===//

#include "Memory/AllocateShared.h"
#include "Memory/Lifetimes.h"
#include "NVIDIA/Machine.h"
#include "NVIDIA/Panels.h"
#include "Tile/GPU/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/DynamicTiles.h"
#include "Tile/Utils/Recompute.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ALLOCATESHARED
#include "Tile/GPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

struct Place {
  AllocOp tile;
  Lifetimes::Span life;
  int64_t offset;
  int64_t end;
};

} // namespace

/// Reuse within a loop costs a barrier on every trip, so it is the last resort.
static SmallVector<Place> place(const Lifetimes &lifetimes,
                                bool reusesInLoops) {
  SmallVector<AllocOp> tiles(lifetimes.getTiles());
  llvm::sort(tiles, [&](AllocOp lhs, AllocOp rhs) {
    auto key = [&](AllocOp tile) {
      return std::pair(-getTileBytes(tile), lifetimes.getSpan(tile).first);
    };
    return key(lhs) < key(rhs);
  });
  SmallVector<Place> places;
  for (AllocOp tile : tiles) {
    Lifetimes::Span life = lifetimes.getLife(tile);
    for (Operation *outer = tile; !reusesInLoops && outer;
         outer = outer->getParentOp())
      if (isa<LoopLikeOpInterface>(outer) && !isa<ParallelOp>(outer) &&
          lifetimes.getSpan(outer).first < life.first)
        life = lifetimes.getSpan(outer);
    int64_t bytes = getTileBytes(tile);
    int64_t alignment = std::max(getPanelAlignment(tile.getType()),
                                 bytes >= lineBytes ? lineBytes : widestAccess);
    int64_t offset = 0;
    for (const Place &other : places)
      if (other.life.overlaps(life) && other.offset < offset + bytes &&
          offset < other.end)
        offset = static_cast<int64_t>(llvm::alignTo(other.end, alignment));
    Place own{tile, life, offset, offset + bytes};
    places.insert(llvm::upper_bound(places, own,
                                    [](const Place &lhs, const Place &rhs) {
                                      return lhs.offset < rhs.offset;
                                    }),
                  own);
  }
  return places;
}

static int64_t getTotal(ArrayRef<Place> places) {
  int64_t total = 0;
  for (const Place &place : places)
    total = std::max(total, place.end);
  return total;
}

static LogicalResult refuse(KernelOp kernel, ArrayRef<AllocOp> tiles,
                            int64_t total) {
  TargetAttr target = TargetAttr::lookup(kernel);
  InFlightDiagnostic error = emitError(kernel.getLoc())
                             << "this kernel needs " << total
                             << " bytes of shared memory, but a block on sm_"
                             << getArchitecture(target).capability
                             << " can have "
                             << getArchitecture(target).getSharedLimit();
  for (AllocOp tile : tiles)
    error.attachNote(tile.getLoc())
        << describe(tile, "a tile") << " ("
        << formatShape(tile.getType().getShape()) << " "
        << getDtypeName(tile.getType().getElementType()) << ") takes "
        << getTileBytes(tile) << " bytes";
  return error;
}

static int64_t getLimit(KernelOp kernel) {
  return getArchitecture(TargetAttr::lookup(kernel)).getSharedLimit();
}

static SmallVector<Place> placeWithin(int64_t limit,
                                      const Lifetimes &lifetimes) {
  SmallVector<Place> places = place(lifetimes, /*reusesInLoops=*/false);
  return getTotal(places) <= limit ? places
                                   : place(lifetimes, /*reusesInLoops=*/true);
}

int64_t tile::countSharedBytes(KernelOp kernel) {
  return getTotal(placeWithin(getLimit(kernel), Lifetimes(kernel)));
}

/// Tiles of run-time shape share what the others leave. One with a bound takes
/// that much, and the rest get equal parts.
static LogicalResult reserveRooms(KernelOp kernel) {
  SmallVector<ViewOp> tiles = getDynamicTiles(kernel);
  if (tiles.empty())
    return success();
  // Each may have to skip to the start of a line.
  auto count = static_cast<int64_t>(tiles.size());
  int64_t left =
      getLimit(kernel) - countSharedBytes(kernel) - 2 * count * lineBytes;
  SmallVector<ViewOp> unbounded;
  for (ViewOp tile : tiles) {
    if (!findLargestBytes(tile, left))
      unbounded.push_back(tile);
    else if (succeeded(reserveRoom(tile, left)))
      left -= getTileBytes(tile.getSource());
  }
  for (ViewOp tile : unbounded) {
    int64_t part = left / static_cast<int64_t>(unbounded.size());
    if (failed(reserveRoom(tile, part / lineBytes * lineBytes)))
      return failure();
  }
  return success();
}

static LogicalResult allocate(KernelOp kernel) {
  if (failed(reserveRooms(kernel)))
    return failure();
  Lifetimes lifetimes(kernel);
  SmallVector<Place> places = placeWithin(getLimit(kernel), lifetimes);
  if (getTotal(places) > getLimit(kernel))
    return refuse(kernel, lifetimes.getTiles(), getTotal(places));
  for (Place &place : places)
    place.tile.setOffset(static_cast<uint32_t>(place.offset));
  return success();
}

namespace {

struct AllocateSharedPass : tile::impl::AllocateSharedBase<AllocateSharedPass> {
  void runOnOperation() override {
    for (KernelOp kernel : collect<KernelOp>(getOperation())) {
      eraseDeadOps(kernel);
      if (failed(allocate(kernel)))
        return signalPassFailure();
    }
  }
};

} // namespace
