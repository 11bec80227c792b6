//===- Overruns.cpp - Let the simulator see a tile's bounds ---------------===//
//
// Before: %first = tile.alloc offset(256)
// After:  %first = tile.alloc offset(256) array("first_bytes_256_to_512")
//
// All `extern __shared__` arrays begin at one address, so a GPU runs the same
// accesses whichever of them a tile is reached through. The simulator tells
// them apart, and reads the tile's bytes from the name. Tiles whose accesses
// are proven inside keep to one array, which lets them share address registers.
//
//===----------------------------------------------------------------------===//

#include "Memory/Overruns.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// What each lane of an `ldmatrix` reads, or of an `stmatrix` writes.
constexpr int64_t matrixRowBytes = 16;

static bool staysInside(Operation *user, AllocOp tile,
                        IndexAnalysis &analysis) {
  // `offset` counts elements of `type`. The access is aligned to its `bytes`,
  // so it fits if it starts before the last multiple of them.
  auto fits = [&](Value offset, Type type, int64_t bytes) {
    LinearExpr start = analysis.getExpr(offset) * BigInt(getElementBytes(type));
    LinearExpr last(getTileBytes(tile) / bytes * bytes - 1);
    return analysis.isNonNegative(start, user->getBlock()) &&
           analysis.isNonNegative(last - start, user->getBlock());
  };
  auto fitsValue = [&](Value offset, Type type, bool isAligned) {
    auto vector = dyn_cast<VectorType>(type);
    int64_t lanes = vector ? vector.getNumElements() : 1;
    return (!vector || isAligned) &&
           fits(offset, type, lanes * getElementBytes(type));
  };
  return TypeSwitch<Operation *, bool>(user)
      .Case([&](ReadOp op) {
        return fitsValue(op.getOffset(), op.getType(), op.getAligned());
      })
      .Case([&](WriteOp op) {
        return fitsValue(op.getOffset(), op.getValue().getType(),
                         op.getAligned());
      })
      .Case([&](UpdateOp op) {
        return fitsValue(op.getOffset(), op.getType(), /*isAligned=*/true);
      })
      .Case([&](LoadMatrixOp op) {
        return fits(op.getSourceOffset(), tile.getType(), matrixRowBytes);
      })
      .Case([&](StoreMatrixOp op) {
        return fits(op.getDestOffset(), tile.getType(), matrixRowBytes);
      })
      .Case([&](AsyncCopyOp op) {
        return fits(op.getDestOffset(), tile.getType(), op.getBytes());
      })
      // A bulk copy is selected only where it provably stays inside.
      .Case<LoadBoxOp, StoreBoxOp>([](Operation *) { return true; })
      .Case<PhaseArriveOp, PhaseWaitOp>([&](auto op) {
        return fits(op.getIndex(), tile.getType(),
                    getElementBytes(tile.getType()));
      })
      // The lowering's own indices are inside, and an author's that expects
      // bytes is also that of an arrival.
      .Case<MBarrierInitOp, MBarrierExpectOp, MBarrierArriveOp, MBarrierWaitOp,
            ClusterArriveOp>([](Operation *) { return true; })
      // A GEMM's operands lie inside their tiles.
      .Case([](MatrixStartOp) { return true; })
      .Default(false);
}

/// The author's name, if C and PTX both take it.
static StringRef getPlainName(AllocOp tile) {
  StringRef name = getName(tile).ltrim('_');
  bool isPlain =
      !name.empty() && llvm::isAlpha(name.front()) &&
      llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
  return isPlain ? name : "tile";
}

void tile::exposeOverruns(KernelOp kernel) {
  IndexAnalysis analysis;
  for (AllocOp tile : collect<AllocOp>(kernel)) {
    IntegerAttr offset = tile.getOffsetAttr();
    if (!offset || llvm::all_of(tile->getUsers(), [&](Operation *user) {
          return staysInside(user, tile, analysis);
        }))
      continue;
    int64_t begin = offset.getInt();
    tile.setArrayAttr(StringAttr::get(
        tile.getContext(), getPlainName(tile) + "_bytes_" + Twine(begin) +
                               "_to_" + Twine(begin + getTileBytes(tile))));
  }
}
