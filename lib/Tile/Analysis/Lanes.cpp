//===- Lanes.cpp - How values change from lane to lane --------------------===//

#include "Tile/Analysis/Lanes.h"
#include "Tile/Analysis/Accesses.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

Lanes::Lanes(BlockArgument coordinate, unsigned width)
    : coordinate(coordinate), width(width) {
  strides[coordinate] = 1;
  coordinate.getOwner()->walk<WalkOrder::PreOrder>(
      [&](Operation *op) { visit(op); });
}

std::optional<int64_t> Lanes::getStride(Value value) const {
  return strides.lookup_or(value, 0);
}

bool Lanes::isPrivate(Value buffer) const {
  return !isDefinedOutside(getStorage(buffer),
                           coordinate.getOwner()->getParentOp());
}

void Lanes::set(Value value, std::optional<int64_t> stride) {
  // Huge strides are of no use, and could overflow here.
  if (stride && !llvm::isInt<24>(*stride))
    stride = std::nullopt;
  if (stride != 0)
    strides[value] = stride;
}

void Lanes::visit(Operation *op) {
  auto isAllUniform = [&](Operation *user) {
    return llvm::all_of(user->getOperands(),
                        [&](Value value) { return isUniform(value); });
  };
  // An `if` is as uniform as its condition and what it yields.
  if (isa<scf::YieldOp>(op) && isa<scf::IfOp>(op->getParentOp())) {
    Operation *branch = op->getParentOp();
    for (auto [value, result] :
         llvm::zip(op->getOperands(), branch->getResults()))
      if (!isUniform(value) || !isAllUniform(branch))
        set(result, std::nullopt);
    return;
  }
  if (isa<scf::IfOp>(op))
    return;
  if (op->getNumRegions() == 0) {
    std::optional<int64_t> stride = 0;
    if (isa<AllocOp, AtomicOp>(op))
      stride = std::nullopt;
    else if (auto comparison = dyn_cast<arith::CmpIOp>(op);
             comparison && splitsBetweenGroups(comparison))
      stride = 0;
    else if (!isAllUniform(op))
      stride = computeStride(op);
    for (Value result : op->getResults())
      set(result, stride);
    return;
  }

  // Values that a loop carries are taken to vary.
  for (Value result : op->getResults())
    set(result, std::nullopt);
  for (Region &region : op->getRegions())
    for (BlockArgument argument : region.getArguments()) {
      std::optional<CounterBounds> bounds = getCounterBounds(argument);
      auto loop = dyn_cast<scf::ForOp>(op);
      if (!bounds || (loop && !(isUniform(loop.getLowerBound()) &&
                                isUniform(loop.getStep()))))
        set(argument, std::nullopt);
    }
}

/// Whether `comparison` is `x < n` or `x >= n`, with the lanes of `x` counting
/// up from a multiple of their number and `n` such a multiple too.
bool Lanes::splitsBetweenGroups(arith::CmpIOp comparison) const {
  using Predicate = arith::CmpIPredicate;
  return width != unaligned &&
         llvm::is_contained({Predicate::slt, Predicate::sge},
                            comparison.getPredicate()) &&
         getStride(comparison.getLhs()) == 1 &&
         isUniform(comparison.getRhs()) &&
         llvm::all_of(comparison->getOperands(), [&](Value side) {
           return getTrailingZeros(side, coordinate) >= llvm::Log2_32(width);
         });
}

std::optional<int64_t> Lanes::computeStride(Operation *op) {
  if (op->getNumResults() != 1 ||
      !op->getResultTypes()[0].isSignlessInteger() ||
      op->getResultTypes()[0].getIntOrFloatBitWidth() < 32)
    return std::nullopt;
  Value operand = op->getOperand(0);
  std::optional<int64_t> lhs = getStride(operand);
  if (!lhs)
    return std::nullopt;
  // Lanes that count up from a multiple of their number cross no larger one.
  auto isAligned = [&] {
    return lhs == 1 && width != unaligned &&
           getTrailingZeros(operand, coordinate) >= llvm::Log2_32(width);
  };
  if (isa<arith::TruncIOp>(op))
    return lhs;
  if (isa<arith::ExtSIOp>(op) &&
      (isAligned() ||
       indices.getExpr(operand).getCoefficient(coordinate) == *lhs))
    return lhs;
  if (op->getNumOperands() != 2)
    return std::nullopt;

  std::optional<int64_t> rhs = getStride(op->getOperand(1));
  if (rhs && isa<arith::AddIOp, arith::SubIOp>(op))
    return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;
  std::optional<int64_t> constant = getConstantIntValue(op->getOperand(1));
  if (!constant || !llvm::isInt<32>(*constant))
    return std::nullopt;
  if (isa<arith::MulIOp>(op))
    return *lhs * *constant;
  if (isa<arith::ShLIOp>(op) && *constant >= 0 && *constant < 24)
    return *lhs * (int64_t(1) << *constant);

  // Truncating division groups negative numbers differently.
  bool floors = isa<arith::FloorDivSIOp, ModOp>(op) ||
                (isa<arith::DivSIOp, arith::RemSIOp>(op) &&
                 indices.getRange(operand).min >= 0);
  if (floors && *constant > 0 && isAligned() && *constant % width == 0)
    return isa<ModOp, arith::RemSIOp>(op) ? 1 : 0;
  return std::nullopt;
}

LanePattern Lanes::getPattern(AccessOpInterface access) const {
  // Each lane's copy of a private tile is one more, innermost, dimension.
  bool isOwn = isPrivate(access.getBuffer());
  SmallVector<Value> moving(llvm::make_filter_range(
      access.getIndices(), [&](Value index) { return !isUniform(index); }));
  if (moving.empty())
    return isOwn ? LanePattern::Contiguous : LanePattern::Uniform;
  if (isOwn || moving.size() > 1 || getStride(moving[0]) != 1)
    return LanePattern::Scattered;

  size_t dim =
      llvm::find(access.getIndices(), moving[0]) - access.getIndices().begin();
  auto type = cast<MemRefType>(access.getBuffer().getType());
  return type.getStridesAndOffset().first[dim] == 1 ? LanePattern::Contiguous
                                                    : LanePattern::Scattered;
}
