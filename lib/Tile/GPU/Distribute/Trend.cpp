//===- Trend.cpp - Whether an integer rises with another ------------------===//

#include "Distribute/Trend.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;

Trend tile::operator+(Trend a, Trend b) {
  if (a == Trend::Flat || a == b)
    return b;
  return b == Trend::Flat ? a : Trend::Unknown;
}

Trend tile::operator-(Trend trend) {
  if (trend == Trend::Rises)
    return Trend::Falls;
  return trend == Trend::Falls ? Trend::Rises : trend;
}

Trend Trends::get(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Trend trend = find(value);
  return known[value] = trend;
}

Trend Trends::find(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || isa<arith::CmpIOp>(op))
    return Trend::Flat;
  auto operand = [&](unsigned index) { return get(op->getOperand(index)); };
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
    return operand(0);
  if (isa<arith::AddIOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
          arith::MaxUIOp>(op))
    return operand(0) + operand(1);
  if (isa<arith::SubIOp>(op))
    return operand(0) + -operand(1);
  if (isa<arith::SelectOp>(op))
    return operand(1) + operand(2);

  if (op->getNumOperands() == 2)
    if (std::optional<int64_t> right = getConstantIntValue(op->getOperand(1))) {
      if (isa<arith::RemSIOp, arith::RemUIOp>(op) ||
          (isa<arith::AndIOp>(op) && *right >= 0))
        return Trend::Flat;
      if (isa<arith::MulIOp, arith::DivSIOp, arith::DivUIOp,
              arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp,
              arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
        return *right < 0 ? -operand(0) : operand(0);
    }

  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  auto isFlat = [&](Value input) { return get(input) == Trend::Flat; };
  return llvm::all_of(inputs, isFlat) ? Trend::Flat : Trend::Unknown;
}
