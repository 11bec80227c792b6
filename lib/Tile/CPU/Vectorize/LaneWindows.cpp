//===- LaneWindows.cpp - Lanes that lie near each other -------------------===//

#include "Vectorize/LaneWindows.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/IR/Buffers.h"
#include "Tile/Utils/Addressing.h"

using namespace mlir;
using namespace mlir::tile;

using Distances = SmallVector<int64_t>;

/// Indices are short expressions, and this bounds the search through others.
constexpr int maxDepth = 6;

namespace {

struct DistanceFinder {
  /// Each lane's `value` less the first lane's.
  std::optional<Distances> find(Value value, int depth = 0);
  std::optional<Distances> findInGroups(Operation *op, int64_t constant);

  Distances tabulate(function_ref<int64_t(int64_t)> distance) const {
    return llvm::map_to_vector(llvm::seq(width), distance);
  }

  const Lanes &lanes;
  Value coordinate;
  int64_t width;
};

} // namespace

/// The quotient or remainder of aligned lanes, by a divisor of their number.
std::optional<Distances> DistanceFinder::findInGroups(Operation *op,
                                                      int64_t constant) {
  Value operand = op->getOperand(0);
  bool isQuotient =
      isa<arith::FloorDivSIOp, arith::DivSIOp, arith::ShRSIOp>(op);
  if (!isQuotient && !isa<ModOp, arith::RemSIOp, arith::AndIOp>(op))
    return std::nullopt;
  int64_t group = constant;
  if (isa<arith::ShRSIOp>(op))
    group = int64_t(1) << std::clamp<int64_t>(constant, 0, 32);
  else if (isa<arith::AndIOp>(op))
    group = constant + 1;
  if (constant <= 0 || width % group != 0 || lanes.getStride(operand) != 1 ||
      getTrailingZeros(operand, coordinate) < llvm::Log2_64(width) ||
      (isa<arith::DivSIOp, arith::RemSIOp>(op) &&
       IndexAnalysis().getRange(operand).min < 0))
    return std::nullopt;
  return tabulate(
      [&](int64_t lane) { return isQuotient ? lane / group : lane % group; });
}

std::optional<Distances> DistanceFinder::find(Value value, int depth) {
  if (std::optional<int64_t> stride = lanes.getStride(value))
    return tabulate([&](int64_t lane) { return lane * *stride; });
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumOperands() != 2 || depth == maxDepth ||
      value.getType().getIntOrFloatBitWidth() < 32)
    return std::nullopt;

  if (isa<arith::AddIOp, arith::SubIOp>(op)) {
    std::optional<Distances> lhs = find(op->getOperand(0), depth + 1);
    std::optional<Distances> rhs = find(op->getOperand(1), depth + 1);
    if (!lhs || !rhs)
      return std::nullopt;
    int64_t sign = isa<arith::AddIOp>(op) ? 1 : -1;
    return tabulate(
        [&](int64_t lane) { return (*lhs)[lane] + sign * (*rhs)[lane]; });
  }
  std::optional<int64_t> constant = getConstantIntValue(op->getOperand(1));
  if (!constant || !llvm::isInt<16>(*constant))
    return std::nullopt;
  if (!isa<arith::MulIOp>(op))
    return findInGroups(op, *constant);
  std::optional<Distances> factor = find(op->getOperand(0), depth + 1);
  if (!factor || !llvm::all_of(*factor, llvm::isInt<16>))
    return std::nullopt;
  return tabulate([&](int64_t lane) { return (*factor)[lane] * *constant; });
}

std::optional<LaneWindows> LaneWindows::find(AccessOpInterface access,
                                             const Lanes &lanes,
                                             Value coordinate, int64_t width) {
  auto type = cast<MemRefType>(access.getBuffer().getType());
  TargetAttr target = TargetAttr::lookup(access);
  // Only AVX-512 has a quick masked write for every element size.
  if (lanes.isPrivate(access.getBuffer()) || isa<CombineOpInterface>(*access) ||
      type.getElementType().isInteger(1) ||
      !target.hasFeature(isa<StoreOp>(access) ? "avx512bw" : "avx2"))
    return std::nullopt;

  LaneWindows result;
  result.distances.assign(width, 0);
  for (auto [index, stride] :
       llvm::zip(access.getIndices(), type.getStridesAndOffset().first)) {
    if (lanes.isUniform(index))
      continue;
    std::optional<Distances> steps =
        DistanceFinder{lanes, coordinate, width}.find(index);
    // The gaps in a strided tensor are not ours to read.
    if (!steps || !llvm::all_of(*steps, llvm::isInt<16>) ||
        !llvm::isInt<16>(stride) ||
        (stride != 1 && !type.getLayout().isIdentity()))
      return std::nullopt;
    for (auto [distance, step] : llvm::zip(result.distances, *steps))
      distance += step * stride;
  }

  Distances sorted = result.distances;
  llvm::sort(sorted);
  int64_t end = sorted.back() + 1;
  result.length = std::min<int64_t>(
      static_cast<int64_t>(llvm::bit_floor<uint64_t>(end - sorted.front())),
      target.getVectorBytes() / getElementBytes(type));
  for (int64_t distance : sorted)
    if (result.starts.empty() ||
        distance >= result.starts.back() + result.length)
      result.starts.push_back(std::min(distance, end - result.length));
  if (result.length < 2 || 2 * result.getCount() > width)
    return std::nullopt;
  return result;
}

Value LaneWindows::read(KernelBuilder &b, Value buffer, Value first) const {
  Value result;
  for (int64_t start : starts) {
    Value window = buildRead(b, buffer, b.add(first, b.number(start)), length);
    // Lanes of other windows repeat one of this one's, until their own is read.
    SmallVector<int64_t> picks;
    for (auto [lane, distance] : llvm::enumerate(distances)) {
      bool isInside = distance >= start && distance < start + length;
      if (!result)
        picks.push_back(isInside ? distance - start : 0);
      else
        picks.push_back(isInside ? static_cast<int64_t>(distances.size()) +
                                       distance - start
                                 : static_cast<int64_t>(lane));
    }
    result =
        vector::ShuffleOp::create(b, result ? result : window, window, picks);
  }
  return result;
}

void LaneWindows::write(KernelBuilder &b, Value value, Value buffer,
                        Value first) const {
  for (int64_t start : starts) {
    SmallVector<int64_t> picks(length, 0);
    SmallVector<bool> isWritten(length, false);
    for (auto [lane, distance] : llvm::enumerate(distances))
      if (distance >= start && distance < start + length) {
        picks[distance - start] = static_cast<int64_t>(lane);
        isWritten[distance - start] = true;
      }
    Value window = vector::ShuffleOp::create(b, value, value, picks);
    Value mask;
    if (llvm::is_contained(isWritten, false))
      mask = arith::ConstantOp::create(b, b.getBoolVectorAttr(isWritten));
    buildWrite(b, window, buffer, b.add(first, b.number(start)), mask);
  }
}
