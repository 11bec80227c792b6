//===- Ranges.cpp - The ranges and low bits of integers -------------------===//

#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/Machine/Ops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

Interval IndexAnalysis::getRange(const LinearExpr &expr) {
  Interval range{expr.getConstant(), expr.getConstant()};
  for (const auto &[atom, coefficient] : expr.getTerms())
    range = range + getAtomRange(atom) * Interval{coefficient, coefficient};
  return range;
}

Interval IndexAnalysis::getAtomRange(Value atom) {
  if (auto known = atomRanges.find(atom); known != atomRanges.end())
    return known->second;
  std::optional<Interval> range =
      isa<BlockArgument>(atom) ? getArgumentRange(cast<BlockArgument>(atom))
                               : getResultRange(cast<OpResult>(atom));
  // A result outside its type's range has wrapped.
  Interval limits = Interval::of(atom.getType());
  if (!range || !limits.contains(*range))
    range = limits;
  atomRanges.try_emplace(atom, *range);
  return *range;
}

static Interval getSizeRange(Type type) {
  return {BigInt(0), std::min(Interval::of(type).max, BigInt(maxDynamicSize))};
}

std::optional<Interval>
IndexAnalysis::getArgumentRange(BlockArgument argument) {
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto function = dyn_cast<FunctionOpInterface>(owner)) {
    if (argument.getOwner()->isEntryBlock() &&
        function.getArgAttr(argument.getArgNumber(), attr::size))
      return getSizeRange(argument.getType());
    return std::nullopt;
  }
  std::optional<CounterBounds> bounds = getCounterBounds(argument);
  if (!bounds)
    return std::nullopt;
  Interval limits = Interval::of(argument.getType());
  Interval first = getRange(getExpr(bounds->first));
  BigInt limit = std::min(getRange(getExpr(bounds->limit)).max, limits.max);
  BigInt min = std::max(first.min, limits.min);
  BigInt max = std::max(min, limit - 1);
  if (auto loop = dyn_cast<scf::ForOp>(owner); loop && first.min == first.max)
    if (int64_t step = getConstantIntValue(loop.getStep()).value_or(1);
        step > 1)
      max -= (max - min) % step;
  return Interval{min, max};
}

/// The range of a quotient, for a positive divisor.
static Interval divide(const Interval &lhs, const Interval &rhs, bool roundUp) {
  auto quotient = [&](const BigInt &a, const BigInt &b) {
    return roundUp ? ceilDiv(a, b) : floorDiv(a, b);
  };
  return {std::min(quotient(lhs.min, rhs.min), quotient(lhs.min, rhs.max)),
          std::max(quotient(lhs.max, rhs.min), quotient(lhs.max, rhs.max))};
}

static std::optional<Interval>
getBinaryRange(Operation *op, const Interval &lhs, const Interval &rhs) {
  if (isa<arith::MulIOp>(op))
    return lhs * rhs;
  if (isa<arith::MinSIOp>(op))
    return Interval{std::min(lhs.min, rhs.min), std::min(lhs.max, rhs.max)};
  if (isa<arith::MaxSIOp>(op))
    return Interval{std::max(lhs.min, rhs.min), std::max(lhs.max, rhs.max)};
  if (isa<arith::AndIOp>(op) && (lhs.min >= 0 || rhs.min >= 0))
    return Interval{BigInt(0), rhs.min >= 0 ? rhs.max : lhs.max};
  if (isa<arith::OrIOp, arith::XOrIOp>(op) && lhs.min >= 0 && rhs.min >= 0) {
    BigInt ones(0);
    while (ones < lhs.max || ones < rhs.max)
      ones = ones * 2 + 1;
    return Interval{BigInt(0), ones};
  }

  bool signIsClear = lhs.min >= 0;
  if (isa<arith::ShRSIOp>(op) || (isa<arith::ShRUIOp>(op) && signIsClear)) {
    if (rhs.min < 0 ||
        rhs.max >= std::min(63U, 8 * getElementBytes(op->getResultTypes()[0])))
      return std::nullopt;
    auto power = [](const BigInt &n) {
      return BigInt(int64_t(1) << int64_t(n));
    };
    return divide(lhs, {power(rhs.min), power(rhs.max)}, false);
  }

  if (rhs.min <= 0)
    return std::nullopt;
  if (isa<arith::FloorDivSIOp, arith::CeilDivSIOp>(op) ||
      (isa<arith::DivSIOp, arith::DivUIOp>(op) && signIsClear))
    return divide(lhs, rhs, isa<arith::CeilDivSIOp>(op));
  if (isa<arith::DivSIOp>(op))
    return divide(lhs, rhs, false).unite(divide(lhs, rhs, true));
  if (isa<ModOp, arith::RemUIOp, arith::RemSIOp>(op)) {
    BigInt last = rhs.max - 1;
    if (signIsClear)
      return Interval{BigInt(0), std::min(last, lhs.max)};
    return Interval{isa<arith::RemSIOp>(op) ? -last : BigInt(0), last};
  }
  return std::nullopt;
}

/// The range that an op of another dialect promises, whatever its operands.
static std::optional<Interval> getDeclaredRange(InferIntRangeInterface op,
                                                Value result) {
  auto operands = llvm::map_to_vector(op->getOperandTypes(), [](Type type) {
    return IntegerValueRange(
        ConstantIntRanges::maxRange(type.getIntOrFloatBitWidth()));
  });
  std::optional<Interval> found;
  op.inferResultRangesFromOptional(
      operands, [&](Value value, const IntegerValueRange &range) {
        if (value == result && !range.isUninitialized())
          found = Interval{BigInt(range.getValue().smin()),
                           BigInt(range.getValue().smax())};
      });
  return found;
}

std::optional<Interval> IndexAnalysis::getResultRange(OpResult result) {
  Operation *op = result.getOwner();
  if (auto id = dyn_cast<ThreadIdOp>(op)) {
    ArrayRef<int32_t> threads = id->getParentOfType<KernelOp>().getThreads();
    return Interval{
        BigInt(0),
        BigInt(id.getDim() < threads.size() ? threads[id.getDim()] - 1 : 0)};
  }
  if (std::optional<CounterBounds> bounds = getCounterBounds(result))
    return Interval{
        BigInt(0),
        std::max(BigInt(0), getRange(getExpr(bounds->limit)).max - 1)};
  if (isa<SymbolOp>(op))
    return getSizeRange(result.getType());
  if (isa<arith::ExtUIOp>(op))
    return Interval{BigInt(0),
                    Interval::of(op->getOperand(0).getType()).max * 2 + 1};
  if (auto declared = dyn_cast<InferIntRangeInterface>(op);
      declared && !isa<arith::ArithDialect, TileDialect>(op->getDialect()) &&
      llvm::all_of(op->getOperandTypes(), llvm::IsaPred<IntegerType>))
    return getDeclaredRange(declared, result);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return getRange(select.getTrueValue())
        .unite(getRange(select.getFalseValue()));
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return getRange(branch.thenYield().getOperand(result.getResultNumber()))
        .unite(
            getRange(branch.elseYield().getOperand(result.getResultNumber())));
  if (op->getNumOperands() == 2 &&
      op->hasTrait<OpTrait::SameOperandsAndResultType>())
    return getBinaryRange(op, getRange(op->getOperand(0)),
                          getRange(op->getOperand(1)));
  return std::nullopt;
}

static unsigned countTrailingZeros(Value value, Value origin, int &steps) {
  constexpr unsigned all = 64;
  if (value == origin)
    return all;
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return llvm::countr_zero(static_cast<uint64_t>(*constant));
  if (--steps < 0)
    return 0;
  auto zeros = [&](Value other) {
    return countTrailingZeros(other, origin, steps);
  };
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return std::min(zeros(loop.getLowerBound()), zeros(loop.getStep()));
  Operation *op = value.getDefiningOp();
  if (!op)
    return 0;
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
    return zeros(op->getOperand(0));
  if (isa<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MaxSIOp, ModOp,
          arith::RemSIOp>(op))
    return std::min(zeros(op->getOperand(0)), zeros(op->getOperand(1)));
  if (isa<arith::AndIOp>(op))
    return std::max(zeros(op->getOperand(0)), zeros(op->getOperand(1)));
  if (isa<arith::MulIOp>(op))
    return std::min(all, zeros(op->getOperand(0)) + zeros(op->getOperand(1)));
  if (isa<arith::DivSIOp, arith::FloorDivSIOp>(op)) {
    int64_t divisor = getConstantIntValue(op->getOperand(1)).value_or(0);
    if (divisor <= 0 || !llvm::isPowerOf2_64(divisor))
      return 0;
    return std::max(zeros(op->getOperand(0)), llvm::Log2_64(divisor)) -
           llvm::Log2_64(divisor);
  }
  if (isa<arith::ShLIOp>(op)) {
    int64_t shift = getConstantIntValue(op->getOperand(1)).value_or(0);
    return std::min<uint64_t>(all, zeros(op->getOperand(0)) +
                                       std::clamp<int64_t>(shift, 0, all));
  }
  return 0;
}

unsigned tile::getTrailingZeros(Value value, Value origin) {
  int steps = 64;
  return countTrailingZeros(value, origin, steps);
}
