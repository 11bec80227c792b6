//===- Loops.cpp - Reshape loops ------------------------------------------===//

#include "Tile/Utils/Loops.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/OpLayouts.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<ParallelOp> tile::getOutermostLoops(Operation *root) {
  SmallVector<ParallelOp> loops;
  root->walk<WalkOrder::PreOrder>([&](ParallelOp loop) {
    loops.push_back(loop);
    return WalkResult::skip();
  });
  return loops;
}

/// The loop that ends `loop`, if each of its iterations can repeat the rest.
static ParallelOp getJoinable(ParallelOp loop) {
  auto inner = loop.getBody()->empty()
                   ? ParallelOp()
                   : dyn_cast<ParallelOp>(loop.getBody()->back());
  if (!inner || !llvm::all_of(inner.getDynamicExtents(), [&](Value extent) {
        return isDefinedOutside(extent, loop);
      }))
    return {};
  SmallVector<Access> accesses = getAccesses(inner);
  for (Operation &op : llvm::drop_end(*loop.getBody()))
    if (isa<AllocOp>(op) || !wouldOpBeTriviallyDead(&op) ||
        mayConflict(getAccesses(&op), accesses))
      return {};
  return inner;
}

static ParallelOp join(ParallelOp loop, ParallelOp inner) {
  KernelBuilder b(loop);
  SmallVector<OpFoldResult> extents = loop.getExtents();
  llvm::append_range(extents, inner.getExtents());
  SmallVector<Value> old(loop.getCoordinates());
  llvm::append_range(old, inner.getCoordinates());
  ParallelOp joined = b.parallel(extents, [&](ValueRange coordinates) {
    for (auto [from, to] : llvm::zip(old, coordinates)) {
      Value(to).setLoc(from.getLoc());
      from.replaceAllUsesWith(b.resize(to, from.getType()));
    }
    b.take(loop.getBody());
    b.take(inner.getBody());
  });
  inner.erase();
  loop.erase();
  return joined;
}

ParallelOp tile::flattenNest(ParallelOp loop) {
  while (ParallelOp inner = getLayout(loop) ? ParallelOp() : getJoinable(loop))
    loop = join(loop, inner);
  for (ParallelOp inner : collect<ParallelOp>(loop))
    if (inner != loop)
      serialize(inner);
  return loop;
}

void tile::hoistInvariants(ParallelOp loop) {
  // A read may be in bounds only because the loop is not empty.
  bool runs = llvm::all_of(loop.getStaticExtents(),
                           [](int64_t extent) { return extent > 0; });
  SmallVector<Access> accesses = getAccesses(loop);
  for (Operation &op : llvm::make_early_inc_range(*loop.getBody())) {
    bool dependsOnLoop = contains(&op, [&](Operation *inner) {
      return llvm::any_of(inner->getOperands(), [&](Value operand) {
        return !isDefinedOutside(operand, loop) &&
               isDefinedOutside(operand, &op);
      });
    });
    if (dependsOnLoop || isa<AllocOp>(op) || !wouldOpBeTriviallyDead(&op))
      continue;
    SmallVector<Access> reads = getAccesses(&op);
    if (reads.empty() || (runs && !mayConflict(reads, accesses)))
      op.moveBefore(loop);
  }
}

ParallelOp tile::sinkDimensions(ParallelOp loop, ArrayRef<unsigned> dims) {
  KernelBuilder b(loop);
  ParallelOp nest;
  for (bool isInner : {false, true}) {
    SmallVector<Value> coordinates;
    SmallVector<OpFoldResult> extents;
    for (auto [dim, extent] : llvm::enumerate(loop.getExtents()))
      if (llvm::is_contained(dims, dim) == isInner) {
        coordinates.push_back(loop.getCoordinates()[dim]);
        extents.push_back(extent);
      }
    nest = ParallelOp::create(b, extents);
    for (auto [from, to] : llvm::zip(coordinates, nest.getCoordinates())) {
      to.setType(from.getType());
      to.setLoc(from.getLoc());
      from.replaceAllUsesWith(to);
    }
    b.setInsertionPointToStart(nest.getBody());
  }
  b.take(loop.getBody());
  loop.erase();
  return nest;
}

scf::ForOp tile::serialize(ParallelOp loop) {
  KernelBuilder b(loop);
  scf::ForOp nest;
  for (auto [coordinate, extent] :
       llvm::zip(loop.getCoordinates(), loop.getExtents())) {
    nest = b.loop(b.number(0), b.resize(extent, coordinate.getType()), "",
                  [](Value) {});
    nest.getInductionVar().setLoc(coordinate.getLoc());
    coordinate.replaceAllUsesWith(nest.getInductionVar());
    b.setInsertionPointToStart(nest.getBody());
  }
  b.take(loop.getBody());
  loop.erase();
  return nest;
}

scf::ForOp tile::serialize(PipelinedOp loop) {
  KernelBuilder b(loop);
  Value trip = loop.getBody()->getArgument(0);
  scf::ForOp serial = b.loop(loop.getLowerBound(), loop.getUpperBound(), "",
                             [&](Value counter) {
                               counter.setLoc(trip.getLoc());
                               trip.replaceAllUsesWith(counter);
                               b.take(loop.getBody());
                             });
  loop.erase();
  return serial;
}

scf::WhileOp tile::rewriteAsWhile(scf::ForOp loop) {
  KernelBuilder b(loop);
  Value counter = loop.getInductionVar();
  StringRef name = getName(counter);
  Value next = b.alloc({}, counter.getType(), Scope::Local,
                       name.empty() ? Twine("next") : "next_" + name);
  b.store(loop.getLowerBound(), next);
  auto result = scf::WhileOp::create(b, TypeRange(), ValueRange());

  b.createBlock(&result.getBefore());
  scf::ConditionOp::create(b, b.less(b.load(next), loop.getUpperBound()),
                           ValueRange());
  b.createBlock(&result.getAfter());
  Value current = b.named(b.load(next), name);
  b.store(b.add(current, loop.getStep()), next);
  counter.replaceAllUsesWith(current);
  b.take(loop.getBody());
  scf::YieldOp::create(b);
  loop.erase();
  return result;
}
