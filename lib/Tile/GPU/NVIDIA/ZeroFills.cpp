//===- ZeroFills.cpp - Accumulators that start at zero --------------------===//

#include "NVIDIA/ZeroFills.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `op` stores zero to each element of `tile`, and does nothing else.
static bool isZeroFill(Operation *op, Value tile) {
  auto loop = dyn_cast<ParallelOp>(op);
  if (!loop ||
      loop.getStaticExtents() != cast<ShapedType>(tile.getType()).getShape())
    return false;
  SmallVector<Operation *> effects;
  for (Operation &inner : *loop.getBody())
    if (!isMemoryEffectFree(&inner))
      effects.push_back(&inner);
  auto store = effects.size() == 1 ? dyn_cast<StoreOp>(effects[0]) : StoreOp();
  return store && store.getBuffer() == tile &&
         llvm::equal(store.getIndices(), loop.getCoordinates()) &&
         (matchPattern(store.getValue(), m_PosZeroFloat()) ||
          matchPattern(store.getValue(), m_Zero()));
}

/// The last op of a block, from `op` back, that touches `tile` or during which
/// other threads may. Null if there is none.
static Operation *findLastUse(Operation *op, Value tile) {
  auto isOfTile = [&](const Access &access) { return access.storage == tile; };
  while (op && !signalsOthers(op) && llvm::none_of(getAccesses(op), isOfTile))
    op = op->getPrevNode();
  return op;
}

static bool isZeroBefore(Operation *op, Value tile) {
  if (Operation *last = findLastUse(op->getPrevNode(), tile))
    return isZeroFill(last, tile);
  Operation *parent = op->getParentOp();
  if (!isCountedLoop(parent) || !isDefinedOutside(tile, parent))
    return false;
  Operation *ofLastTrip = findLastUse(&op->getBlock()->back(), tile);
  return isZeroFill(ofLastTrip, tile) && isZeroBefore(parent, tile);
}

bool tile::startsAtZero(GemmOp op) {
  Value c = op.getC();
  return op.alwaysClears() ||
         (c.getDefiningOp<AllocOp>() && getScope(c) == Scope::Fragment &&
          isZeroBefore(op, c));
}

void tile::absorbZeroFill(GemmOp op) {
  if (op.alwaysClears())
    return;
  if (Operation *fill = findLastUse(op->getPrevNode(), op.getC());
      fill && isZeroFill(fill, op.getC()))
    fill->erase();
  op.getClearAccumMutable().assign(KernelBuilder(op).boolean(true));
}
