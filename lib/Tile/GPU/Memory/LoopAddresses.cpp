//===- LoopAddresses.cpp - Make a main loop's addresses cheap -------------===//
//
// Before:  k % 3 * 4096 + (row + part * 16) * 32 + column
// After:   (row * 32 + column) + stage * 4096 + part * 512
//
// The back ends add the three parts to the pointer in turn. So the first is
// added once, before the loop, and the last becomes the instruction's
// immediate. `stage` is a counter that the loop carries.
//
//===----------------------------------------------------------------------===//

#include "Memory/LoopAddresses.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Names.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Recompute.h"

#include <map>

using namespace mlir;
using namespace mlir::tile;

static scf::ForOp getRolledLoop(Operation *op) {
  auto loop = op->getParentOfType<scf::ForOp>();
  return loop && loop->hasAttr(attr::unroll) ? getRolledLoop(loop) : loop;
}

static bool isUnrolledCounter(Value value) {
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop->hasAttr(attr::unroll);
}

static bool changesEachTrip(Value value, scf::ForOp loop) {
  return !walkInputs(value, [&](Value input) -> WalkResult {
    if (isDefinedOutside(input, loop) || isUnrolledCounter(input))
      return WalkResult::skip();
    Operation *op = input.getDefiningOp();
    return success(op && isPlainComputation(op));
  });
}

namespace {

/// An offset as three sums of values times constants.
class Parts {
public:
  Parts(scf::ForOp loop, IndexAnalysis &analysis)
      : loop(loop), analysis(analysis) {}

  /// Fails if a term may be negative, since a part could then overflow.
  bool add(Value value, int64_t factor);
  Value build(KernelBuilder &b, Type type) const;

private:
  enum Part : uint8_t { Fixed, PerTrip, Immediate };

  scf::ForOp loop;
  IndexAnalysis &analysis;
  SmallVector<std::pair<Value, int64_t>> terms[3];
};

} // namespace

bool Parts::add(Value value, int64_t factor) {
  if (!isInvariant(value, loop)) {
    if (auto wide = value.getDefiningOp<arith::ExtSIOp>())
      return add(wide.getIn(), factor);
    if (auto sum = value.getDefiningOp<arith::AddIOp>();
        sum && sum.hasNoSignedWrap())
      return add(sum.getLhs(), factor) && add(sum.getRhs(), factor);
    if (auto product = value.getDefiningOp<arith::MulIOp>();
        product && product.hasNoSignedWrap())
      if (int64_t scale = getConstantIntValue(product.getRhs()).value_or(0);
          scale > 0 && scale <= INT32_MAX / factor)
        return add(product.getLhs(), factor * scale);
  }
  Part part = changesEachTrip(value, loop) ? PerTrip : Fixed;
  if (isUnrolledCounter(value) || getConstantIntValue(value))
    part = Immediate;
  terms[part].emplace_back(value, factor);
  return analysis.getRange(value).min >= 0;
}

Value Parts::build(KernelBuilder &b, Type type) const {
  constexpr auto exact = arith::IntegerOverflowFlags::nsw;
  auto plus = [&](Value sum, Value term) {
    return sum && term ? b.createOrFold<arith::AddIOp>(sum, term, exact)
                       : (sum ? sum : term);
  };
  Value offset;
  for (const auto &part : terms) {
    Value sum;
    for (auto [value, factor] : part)
      sum = plus(sum, b.createOrFold<arith::MulIOp>(b.resize(value, type),
                                                    b.constant(type, factor),
                                                    exact));
    offset = plus(offset, sum);
  }
  return offset;
}

static void regroup(OpOperand &offset, IndexAnalysis &analysis) {
  scf::ForOp loop = getRolledLoop(offset.getOwner());
  if (!loop)
    return;
  Parts parts(loop, analysis);
  KernelBuilder b(offset.getOwner());
  if (parts.add(offset.get(), 1))
    offset.set(parts.build(b, offset.get().getType()));
}

/// Replaces each `(trip + c) % n` in `loop` with a value that the loop carries.
static void carryRemainders(scf::ForOp loop) {
  IndexAnalysis analysis;
  LinearExpr trip = analysis.getExpr(loop.getInductionVar()) -
                    analysis.getExpr(loop.getLowerBound());
  // By divisor and first value.
  std::map<std::pair<int64_t, int64_t>, SmallVector<Operation *>> remainders;
  loop.walk([&](arith::RemSIOp op) {
    int64_t divisor = getConstantIntValue(op.getRhs()).value_or(0);
    LinearExpr first = analysis.getExpr(op.getLhs()) - trip;
    if (divisor > 2 && !llvm::isPowerOf2_64(divisor) &&
        op.getType().isInteger(32) && first.isConstant() &&
        first.getConstant() >= 0)
      remainders[{divisor, int64_t(first.getConstant() % divisor)}].push_back(
          op);
  });
  if (remainders.empty())
    return;

  KernelBuilder b(loop);
  SmallVector<Value> starts;
  for (auto key : llvm::make_first_range(remainders))
    starts.push_back(b.i32(key.second));
  auto advance = [&](OpBuilder &at, Location, ArrayRef<BlockArgument> carried) {
    b.restoreInsertionPoint(at.saveInsertionPoint());
    SmallVector<Value> next;
    for (auto [entry, counter] : llvm::zip_equal(remainders, carried)) {
      auto [divisor, first] = entry.first;
      BlockArgument(counter).setLoc(entry.second.front()->getLoc());
      for (Operation *op : entry.second)
        op->replaceAllUsesWith(ValueRange(counter));
      if (auto ahead = remainders.find({divisor, (first + 1) % divisor});
          ahead != remainders.end())
        next.push_back(carried[std::distance(remainders.begin(), ahead)]);
      else
        next.push_back(
            b.select(b.equal(counter, b.number(divisor - 1)), b.i32(0),
                     arith::AddIOp::create(b, counter, b.i32(1),
                                           arith::IntegerOverflowFlags::nsw)));
    }
    return next;
  };
  IRRewriter rewriter(loop.getContext());
  Location counterName = loop.getInductionVar().getLoc();
  FailureOr<LoopLikeOpInterface> longer = loop.replaceWithAdditionalYields(
      rewriter, starts, /*replaceInitOperandUsesInLoop=*/false, advance);
  cast<scf::ForOp>(*longer).getInductionVar().setLoc(counterName);
}

void tile::simplifyLoopAddresses(KernelOp kernel) {
  IndexAnalysis analysis;
  for (LoadMatrixOp load : collect<LoadMatrixOp>(kernel))
    regroup(load.getSourceOffsetMutable(), analysis);
  for (AsyncCopyOp copy : collect<AsyncCopyOp>(kernel)) {
    regroup(copy.getSourceOffsetMutable(), analysis);
    regroup(copy.getDestOffsetMutable(), analysis);
  }
  for (scf::ForOp loop : collect<scf::ForOp>(kernel))
    if (!loop->hasAttr(attr::unroll) && isOneInteger(loop.getStep()) &&
        !loop.getOps<AsyncWaitOp>().empty())
      carryRemainders(loop);
  eraseDeadOps(kernel);
}
