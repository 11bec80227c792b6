//===- DeepenGemm.cpp - Merge the trips of a GEMM's loop ------------------===//
//
// A GPU's tiles are shallow, and on a CPU each GEMM reads and writes the
// whole of C. Where one trip's operands continue the last one's, several trips
// become one.
//
// Before:
//   for step in [0, 11)
//     parallel (i, k) in (128, 32)  a[i, k] = A[i, step * 32 + k]
//     ...
//     tile.gemm %a, %b, %c
// After:
//   for run in [0, 5)
//     parallel (i, k) in (128, 64)  a_deep[i, k] = A[i, run * 64 + k]
//     ...
//     tile.gemm %a_deep, %b_deep, %c
//   for step in [10, 11)  as before
//
//===----------------------------------------------------------------------===//

#include "Gemm/Gemm.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/CPU/Passes.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"

namespace mlir::tile {
#define GEN_PASS_DEF_DEEPENGEMM
#include "Tile/CPU/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// In words. Updating C is then a small part of a micro-kernel; much deeper,
/// and the rows of a tensor with a power-of-two pitch evict each other.
constexpr int64_t bestKWords = 64;

namespace {

/// A tile that one parallel loop fills in each trip.
struct OperandTile {
  Value tile;
  /// The dimension that is K.
  unsigned dim;
  ParallelOp producer;
};

} // namespace

/// Whether every path through `block` stores to `tile`.
static bool alwaysStores(Block *block, Value tile) {
  return llvm::any_of(*block, [&](Operation &op) {
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return branch.elseBlock() && alwaysStores(branch.thenBlock(), tile) &&
             alwaysStores(branch.elseBlock(), tile);
    auto store = dyn_cast<StoreOp>(op);
    return store && store.getBuffer() == tile;
  });
}

/// The loop before `op` that writes all of `tile`, which nothing else uses.
static ParallelOp findProducer(Value tile, GemmOp op) {
  if (!tile.getDefiningOp<AllocOp>())
    return {};
  ParallelOp producer;
  for (Operation *user : tile.getUsers()) {
    if (user == op)
      continue;
    auto store = dyn_cast<StoreOp>(user);
    auto loop = user->getParentOfType<ParallelOp>();
    if (!store || !loop || (producer && producer != loop) ||
        !llvm::equal(store.getIndices(), loop.getCoordinates()))
      return {};
    producer = loop;
  }
  bool isWhole = producer && producer->getBlock() == op->getBlock() &&
                 producer->isBeforeInBlock(op) &&
                 producer.getStaticExtents() ==
                     cast<MemRefType>(tile.getType()).getShape() &&
                 alwaysStores(producer.getBody(), tile);
  return isWhole ? producer : ParallelOp();
}

/// Whether the producer sees `trip` and its own coordinate `k` only through
/// `trip * tileK + k`, so that counting `k` further gives the next trip's tile.
static bool continuesAcrossTrips(OperandTile operand, scf::ForOp loop) {
  Value trip = loop.getInductionVar();
  Value k = operand.producer.getCoordinates()[operand.dim];
  BigInt tileK(operand.producer.getStaticExtents()[operand.dim]);
  IndexAnalysis analysis;
  SetVector<Operation *> needed;
  operand.producer.walk([&](Operation *op) { needed.insert(op); });
  auto isBalanced = [&](Value value) {
    if (!value.getType().isSignlessInteger())
      return true;
    LinearExpr expr = analysis.getModularExpr(value);
    return expr.getCoefficient(trip) == expr.getCoefficient(k) * tileK;
  };
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next];
    // The uses of a linear result are judged instead of its parts.
    bool isLinear = isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) &&
                    analysis.getModularExpr(op->getResult(0))
                            .getCoefficient(op->getResult(0)) == 0;
    auto store = dyn_cast<StoreOp>(op);
    for (Value operand :
         op->getOperands().take_front(store ? 1 : op->getNumOperands())) {
      if (!isLinear && !isBalanced(operand))
        return false;
      Operation *source = operand.getDefiningOp();
      if (source && loop->isProperAncestor(source))
        source->walk([&](Operation *inner) { needed.insert(inner); });
    }
  }
  return true;
}

/// Whether `loop` does nothing but fill the operands and multiply them.
static bool onlyMultiplies(scf::ForOp loop, GemmOp op,
                           ArrayRef<OperandTile> operands) {
  Value accumulator = getStorage(op.getC());
  return loop.getNumResults() == 0 && isOneInteger(loop.getStep()) &&
         isDefinedOutside(op.getC(), loop) &&
         llvm::all_of(getAccesses(loop),
                      [&](const Access &use) {
                        return use.op == op || use.storage != accumulator;
                      }) &&
         !contains(loop, [&](Operation *inner) {
           auto store = dyn_cast<StoreOp>(inner);
           if (store)
             return llvm::none_of(operands, [&](const OperandTile &operand) {
               return operand.tile == store.getBuffer();
             });
           return inner != op && inner->getNumRegions() == 0 &&
                  !isa<LoadOp, AllocOp>(inner) && !isMemoryEffectFree(inner);
         });
}

/// How many trips to merge: a count that leaves no rest, if one is near.
static int64_t chooseRun(const GemmPlan &plan, scf::ForOp loop) {
  int64_t longest = bestKWords / std::max<int64_t>(plan.getKWords(), 1);
  std::optional<APInt> known = loop.getStaticTripCount();
  if (!known)
    return longest;
  auto trips = static_cast<int64_t>(known->getLimitedValue(INT64_MAX));
  for (int64_t run = longest; 2 * run > longest; --run)
    if (trips % run == 0)
      return run;
  return std::min(longest, trips);
}

static void deepen(GemmOp op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (!loop || op.getA() == op.getB() || op.mayClear())
    return;
  OperandTile operands[] = {
      {op.getA(), op.getTransposeA() ? 0U : 1U, findProducer(op.getA(), op)},
      {op.getB(), op.getTransposeB() ? 1U : 0U, findProducer(op.getB(), op)}};
  int64_t run = chooseRun(GemmPlan(op, TargetAttr::lookup(op)), loop);
  if (run < 2 || !onlyMultiplies(loop, op, operands) ||
      !llvm::all_of(
          operands,
          [&](OperandTile operand) {
            return operand.producer && continuesAcrossTrips(operand, loop);
          }))
    return;

  KernelBuilder b(loop);
  Value first = loop.getLowerBound();
  Value trips = b.sub(b.max(loop.getUpperBound(), first), first);
  Value runs = b.named(b.div(trips, b.number(run)), "runs");
  IRMapping deep;
  for (const OperandTile &operand : operands) {
    auto type = cast<MemRefType>(operand.tile.getType());
    SmallVector<int64_t> shape(type.getShape());
    shape[operand.dim] *= run;
    deep.map(operand.tile, b.alloc(shape, type.getElementType(), getScope(type),
                                   getName(operand.tile) + "_deep"));
  }
  b.loop(b.number(0), runs, "run", [&](Value count) {
    deep.map(loop.getInductionVar(), b.add(first, b.mul(count, b.number(run))));
    for (Operation &inner : loop.getBody()->without_terminator())
      if (!isa<AllocOp>(inner) || !deep.contains(inner.getResult(0)))
        b.clone(inner, deep);
  });
  for (OperandTile &operand : operands)
    cast<ParallelOp>(deep.lookup(operand.producer.getOperation()))
        .setStaticExtents(
            cast<MemRefType>(deep.lookup(operand.tile).getType()).getShape());

  loop.setLowerBound(b.add(first, b.mul(runs, b.number(run))));
  if (isEqualConstantIntOrValue(loop.getLowerBound(), loop.getUpperBound()))
    loop.erase();
}

namespace {

struct DeepenGemmPass : tile::impl::DeepenGemmBase<DeepenGemmPass> {
  void runOnOperation() override {
    llvm::for_each(collect<GemmOp>(getOperation()), deepen);
  }
};

} // namespace
