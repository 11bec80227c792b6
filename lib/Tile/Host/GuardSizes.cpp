//===- GuardSizes.cpp - Refuse calls whose sizes would wrap ---------------===//
//
// Before: with 2^16 for both sizes, the grid is empty.
//   %count = arith.muli %m, %n : i32
//   tile.kernel (%bx) in (%count)
// After: the host entry refuses that call.
//   cf.assert %fits, "a size overflows here"
//
// Sums and products are right modulo 2^width even if they wrap, so a chain of
// them is checked only where it is read as a number. It is computed again in
// f64, which cannot wrap, and must lie in the range of its own type.
//
// What depends on block, thread and loop indices is checked on their last trip,
// and only where it plainly is a size, since a hash of them is meant to wrap.
//
//===----------------------------------------------------------------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/Host/Passes.h"
#include "Tile/IR/Buffers.h"
#include "Tile/IR/Walk.h"
#include "Tile/Utils/Guards.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Programs.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace mlir::tile {
#define GEN_PASS_DEF_GUARDSIZES
#include "Tile/Host/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// What an op takes an integer operand for.
enum class Reading : uint8_t { Bits, Signed, Unsigned };

/// The values of a program that its host entry can compute.
struct HostValues {
  explicit HostValues(func::FuncOp program);

  /// Those that come from dynamic sizes and constants alone.
  DenseSet<Value> sizes;
  /// Those that come from any scalar arguments and constants.
  DenseSet<Value> scalars;
  /// Those that it can compute for a given block, thread and trip of each loop.
  DenseSet<Value> positions;
  /// The sums and products that may have wrapped, as signed numbers.
  DenseSet<Value> inexact;
  /// Those, and what is computed from them.
  DenseSet<Value> suspect;

  /// Whether `use` takes a position for the end of a range.
  bool isLimit(OpOperand &use) const;

private:
  void addCounters(Operation *op);
};

/// Builds conditions before one op of the program's own block. A null condition
/// never holds.
class WrapFinder {
public:
  WrapFinder(Operation *anchor, const HostValues &values, bool checksUnsigned)
      : b(anchor), anchor(anchor), values(values),
        checksUnsigned(checksUnsigned) {}

  /// Asserts that `use` sees a value that never wrapped, if it is reached.
  void guard(OpOperand &use);
  /// The same for a position, on the last trip of the loops around it.
  void guardLastTrip(OpOperand &use);

private:
  void require(Value fault, Value reached, Location loc);
  Value enterLastTrip(Block *block);
  Value wraps(OpOperand &use);
  /// Whether one of the ops behind `value` has read a wrapped number.
  Value isTainted(Value value);
  Value isOutOfRange(Value value, bool isSigned);
  Value estimate(Value value, bool isSigned);
  Value isReached(OpOperand &use);

  Value hoist(Value value) { return recompute(b, value, anchor, hoisted); }
  Value either(Value lhs, Value rhs) {
    return lhs && rhs ? b.either(lhs, rhs) : lhs ? lhs : rhs;
  }

  KernelBuilder b;
  Operation *anchor;
  const HostValues &values;
  bool checksUnsigned;
  IRMapping hoisted;
  DenseMap<Block *, Value> entries;
  DenseMap<Value, Value> taints;
  DenseMap<std::pair<Value, unsigned>, Value> estimates, overflows;
  DenseSet<std::pair<Value, Value>> guarded;
};

} // namespace

static bool isSumOrProduct(Operation *op) {
  return isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                         arith::ShLIOp>(op);
}

static Reading getReading(OpOperand &use) {
  Operation *op = use.getOwner();
  if (!use.get().getType().isSignlessInteger())
    return Reading::Bits;
  if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
    StringRef predicate = stringifyEnum(comparison.getPredicate());
    return predicate.starts_with("s")   ? Reading::Signed
           : predicate.starts_with("u") ? Reading::Unsigned
                                        : Reading::Bits;
  }
  // A mask that keeps the high bits rounds a number down.
  if (isa<arith::AndIOp>(op))
    return getConstantIntValue(op->getOperand(1)).value_or(0) < 0
               ? Reading::Signed
               : Reading::Bits;
  if (auto access = dyn_cast<AccessOpInterface>(op))
    return llvm::is_contained(access.getIndices(), use.get()) ? Reading::Signed
                                                              : Reading::Bits;
  if (isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp, arith::ShRUIOp,
          arith::MinUIOp, arith::MaxUIOp, arith::ExtUIOp, arith::UIToFPOp>(op))
    return Reading::Unsigned;
  return isa<arith::DivSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
             arith::RemSIOp, ModOp, arith::ShRSIOp, arith::MinSIOp,
             arith::MaxSIOp, arith::ExtSIOp, arith::SIToFPOp, scf::ForOp,
             PipelinedOp, ParallelOp, KernelOp, BindOp, ViewOp, SliceOp,
             AllocDynamicOp>(op)
             ? Reading::Signed
             : Reading::Bits;
}

static bool hasAll(const DenseSet<Value> &set, ValueRange values) {
  return llvm::all_of(values, [&](Value value) { return set.contains(value); });
}

static bool hasAny(const DenseSet<Value> &set, ValueRange values) {
  return llvm::any_of(values, [&](Value value) { return set.contains(value); });
}

static bool isLoop(Operation *op) {
  return isa<scf::ForOp, PipelinedOp, ParallelOp, KernelOp>(op);
}

void HostValues::addCounters(Operation *op) {
  if (isa<ThreadIdOp>(op))
    positions.insert(op->getResult(0));
  if (isLoop(op) && hasAll(positions, op->getOperands()))
    for (Value counter : op->getRegion(0).getArguments())
      if (getCounterBounds(counter))
        positions.insert(counter);
}

bool HostValues::isLimit(OpOperand &use) const {
  Operation *op = use.getOwner();
  if (!positions.contains(use.get()) || !suspect.contains(use.get()))
    return false;
  if (isLoop(op))
    return true;
  if (!isa<arith::MinSIOp, arith::CmpIOp>(op) || scalars.contains(use.get()) ||
      getReading(use) != Reading::Signed)
    return false;
  Value other = op->getOperand(1 - use.getOperandNumber());
  return isa<arith::MinSIOp>(op)
             ? scalars.contains(other)
             : sizes.contains(other) && !getConstantIntValue(other);
}

HostValues::HostValues(func::FuncOp program) {
  for (BlockArgument parameter : program.getArguments()) {
    if (program.getArgAttr(parameter.getArgNumber(), attr::size))
      sizes.insert(parameter);
    if (parameter.getType().isSignlessInteger())
      scalars.insert(parameter);
  }
  positions = scalars;
  IndexAnalysis analysis;
  program.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    addCounters(op);
    if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
            op->getDialect()) &&
        !isa<ModOp>(op))
      return;
    bool isSuspect = hasAny(suspect, op->getOperands());
    // Keeping the low bits of what may have wrapped is how a hash ends.
    bool isHash = isSuspect && !op->getResult(0).getType().isInteger(1) &&
                  (isa<ModOp, arith::RemSIOp, arith::RemUIOp, arith::XOrIOp,
                       arith::ShRUIOp, arith::TruncIOp>(op) ||
                   (isa<arith::AndIOp>(op) &&
                    getReading(op->getOpOperand(0)) == Reading::Bits));
    if (hasAll(scalars, op->getOperands()))
      scalars.insert_range(op->getResults());
    if (!isHash && hasAll(positions, op->getOperands()))
      positions.insert_range(op->getResults());
    if (hasAll(sizes, op->getOperands()))
      sizes.insert_range(op->getResults());
    else if (op->getParentOp() != program &&
             !hasAll(positions, op->getResults()))
      return;
    bool inherits = hasAny(inexact, op->getOperands());
    if (isSumOrProduct(op) ? inherits || !analysis.isExact(op)
                           : inherits && isa<arith::SelectOp>(op))
      inexact.insert(op->getResult(0));
    if (isSuspect || hasAny(inexact, op->getResults()))
      suspect.insert_range(op->getResults());
  });
}

Value WrapFinder::estimate(Value value, bool isSigned) {
  if (Value known = estimates.lookup({value, isSigned}))
    return known;
  Operation *op = value.getDefiningOp();
  auto operand = [&](unsigned i) {
    return estimate(op->getOperand(i), isSigned);
  };
  Type real = b.getF64Type();
  Value result;
  if (isa_and_present<arith::SelectOp>(op)) {
    Value condition = hoist(op->getOperand(0));
    Value then = operand(1);
    result = b.select(condition, then, operand(2));
  } else if (isSumOrProduct(op)) {
    Value lhs = operand(0);
    Value rhs = operand(1);
    if (isa<arith::ShLIOp>(op))
      rhs = b.createOrFold<math::Exp2Op>(rhs);
    result = isa<arith::AddIOp>(op)   ? b.binary<arith::AddFOp>(lhs, rhs)
             : isa<arith::SubIOp>(op) ? b.binary<arith::SubFOp>(lhs, rhs)
                                      : b.product(lhs, rhs);
  } else {
    result = isSigned ? b.createOrFold<arith::SIToFPOp>(real, hoist(value))
                      : b.createOrFold<arith::UIToFPOp>(real, hoist(value));
  }
  return estimates[{value, isSigned}] = result;
}

Value WrapFinder::isOutOfRange(Value value, bool isSigned) {
  if (isSigned ? !values.inexact.contains(value)
               : !checksUnsigned || !isSumOrProduct(value.getDefiningOp()))
    return {};
  if (Value known = overflows.lookup({value, isSigned}))
    return known;
  auto width = static_cast<int>(value.getType().getIntOrFloatBitWidth());
  double end = std::ldexp(1, isSigned ? width - 1 : width);
  Value exact = estimate(value, isSigned);
  auto compare = [&](arith::CmpFPredicate predicate, double limit) {
    return b.createOrFold<arith::CmpFOp>(
        predicate, exact,
        arith::ConstantOp::create(b, b.getF64FloatAttr(limit)));
  };
  Value isBelow = compare(arith::CmpFPredicate::OLT, isSigned ? -end : 0);
  return overflows[{value, isSigned}] =
             b.either(isBelow, compare(arith::CmpFPredicate::OGE, end));
}

Value WrapFinder::isTainted(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !isPlainComputation(op))
    return {};
  if (auto known = taints.find(value); known != taints.end())
    return known->second;
  Value taint;
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    Value then = isTainted(select.getTrueValue());
    Value otherwise = isTainted(select.getFalseValue());
    taint = isTainted(select.getCondition());
    if (then || otherwise) {
      Value no = b.boolean(false);
      taint =
          either(taint, b.select(hoist(select.getCondition()), then ? then : no,
                                 otherwise ? otherwise : no));
    }
  } else {
    for (OpOperand &operand : op->getOpOperands())
      taint = either(taint, wraps(operand));
  }
  return taints[value] = taint;
}

Value WrapFinder::wraps(OpOperand &use) {
  Value taint = isTainted(use.get());
  Reading reading = getReading(use);
  if (reading == Reading::Bits)
    return taint;
  return either(taint, isOutOfRange(use.get(), reading == Reading::Signed));
}

/// As far as the host can tell; null if always. A launch under a condition has
/// a first extent that chooses zero.
Value WrapFinder::isReached(OpOperand &use) {
  Value reached;
  for (Operation *op = use.getOwner(); op != anchor; op = op->getParentOp())
    if (auto branch = dyn_cast<scf::IfOp>(op->getParentOp());
        branch && values.sizes.contains(branch.getCondition())) {
      Value holds = hoist(branch.getCondition());
      reached = b.both(reached, op->getBlock() == branch.thenBlock()
                                    ? holds
                                    : b.negate(holds));
    }
  if (isa<KernelOp>(anchor) && anchor->getNumOperands() != 0 &&
      &use != &anchor->getOpOperand(0) &&
      anchor->getOperand(0).getDefiningOp<arith::SelectOp>())
    reached = b.both(reached, b.less(b.number(0), anchor->getOperand(0)));
  return reached;
}

void WrapFinder::guard(OpOperand &use) {
  if (Value fault = wraps(use))
    require(fault, isReached(use), use.getOwner()->getLoc());
}

/// Puts the counters of `block` and those around it on their last trip. Gives
/// whether `block` then runs, or null if the host cannot tell.
Value WrapFinder::enterLastTrip(Block *block) {
  if (block == anchor->getBlock())
    return b.boolean(true);
  if (auto known = entries.find(block); known != entries.end())
    return known->second;
  Operation *owner = block->getParentOp();
  Value runs = enterLastTrip(owner->getBlock());
  if (!runs || isa<scf::WhileOp, PartitionOp>(owner) ||
      (isa<scf::IfOp>(owner) &&
       !hasAll(values.positions, owner->getOperands())))
    return {};
  if (auto branch = dyn_cast<scf::IfOp>(owner)) {
    Value holds = hoist(branch.getCondition());
    runs = b.both(runs, block == branch.thenBlock() ? holds : b.negate(holds));
  }
  if (auto kernel = dyn_cast<KernelOp>(owner))
    for (ThreadIdOp id : collect<ThreadIdOp>(kernel)) {
      ArrayRef<int32_t> threads = kernel.getThreads();
      int64_t count = id.getDim() < threads.size() ? threads[id.getDim()] : 1;
      hoisted.map(id.getResult(), b.constant(id.getType(), count - 1));
    }
  for (Value counter : block->getArguments()) {
    if (!values.positions.contains(counter))
      continue;
    auto get = [&](OpFoldResult bound) {
      auto value = dyn_cast<Value>(bound);
      return b.resize(value ? hoist(value) : bound, counter.getType());
    };
    CounterBounds bounds = *getCounterBounds(counter);
    Value first = get(bounds.first);
    Value limit = get(bounds.limit);
    Value last = b.sub(limit, b.number(1));
    if (auto loop = dyn_cast<scf::ForOp>(owner)) {
      Value step = b.max(get(loop.getStep()), b.number(1));
      last = b.sub(last, b.rem(b.sub(last, first), step));
    }
    hoisted.map(counter, last);
    runs = b.both(runs, b.less(first, limit));
  }
  return entries[block] = runs;
}

void WrapFinder::guardLastTrip(OpOperand &use) {
  if (Value runs = enterLastTrip(use.getOwner()->getBlock()))
    if (Value fault = wraps(use))
      require(fault, runs, use.getOwner()->getLoc());
}

void WrapFinder::require(Value fault, Value reached, Location loc) {
  if (!guarded.insert({fault, reached}).second)
    return;
  std::string message = "a size overflows; compute it in int64, as with "
                        "T.dynamic(\"n\", \"int64\")";
  if (auto place = loc->findInstanceOf<FileLineColLoc>())
    message = llvm::formatv("{0}:{1}: {2}",
                            llvm::sys::path::filename(place.getFilename()),
                            place.getLine(), message);
  cf::AssertOp::create(b, b.negate(b.both(reached, fault)), message);
}

static void guardProgram(func::FuncOp program) {
  HostValues values(program);
  for (Operation *anchor :
       llvm::to_vector(llvm::make_pointer_range(program.front()))) {
    // A tensor that nothing uses may be None, and then has no sizes.
    if (auto bind = dyn_cast<BindOp>(anchor);
        bind && bind.getTensor().hasOneUse())
      continue;
    bool isExtent = isa<KernelOp, BindOp>(anchor);
    // Elsewhere, unsigned arithmetic on a size is how a hash asks to wrap.
    WrapFinder extents(anchor, values, /*checksUnsigned=*/true);
    WrapFinder others(anchor, values, /*checksUnsigned=*/false);
    anchor->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->getNumResults() != 0 && values.sizes.contains(op->getResult(0)))
        return;
      for (OpOperand &use : op->getOpOperands())
        if (op == anchor && isExtent)
          extents.guard(use);
        else if (values.sizes.contains(use.get()))
          others.guard(use);
        else if (values.isLimit(use))
          others.guardLastTrip(use);
    });
  }
}

namespace {

struct GuardSizesPass : tile::impl::GuardSizesBase<GuardSizesPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<cf::ControlFlowDialect>();
  }

  void runOnOperation() override {
    llvm::for_each(getPrograms(getOperation()), guardProgram);
  }
};

} // namespace
