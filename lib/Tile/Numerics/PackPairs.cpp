//===- PackPairs.cpp - Compute on two narrow floats at once ---------------===//
//
// Before:
//   for i in [0, 8): y[i] = half(x[i]) * s
// After:
//   for i in [0, 8) step 2: y[i, i + 1] = half2(x[i], x[i + 1]) * half2(s)
//
// Only unrolled loops over local tiles change. An op with no instruction for a
// pair is repeated. Runs after the passes that leave only what a GPU has.
//
//===----------------------------------------------------------------------===//

#include "PassIncludes.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Analysis/Inputs.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/IR/Walk.h"
#include "Tile/Machine/Ops.h"
#include "Tile/Utils/KernelBuilder.h"
#include "Tile/Utils/Recompute.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PACKPAIRS
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool hasPairedForm(Operation *op) {
  if (op->getNumResults() != 1 || isa<VectorType>(op->getResult(0).getType()))
    return false;
  if (isa<EncodeFloat8Op, DecodeFloat8Op>(op))
    return true;
  if (!op->getResult(0).getType().isFloat(16))
    return false;
  if (auto rounding = dyn_cast<arith::TruncFOp>(op))
    return rounding.getIn().getType().isF32();
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
             arith::MinNumFOp, arith::MaxNumFOp, arith::MinimumFOp,
             arith::MaximumFOp, math::AbsFOp>(op);
}

/// A copy by halves would split the words that tensor cores take.
static bool copiesHalf(Operation *op) {
  auto write = dyn_cast<WriteOp>(op);
  auto read = write ? write.getValue().getDefiningOp<ReadOp>() : ReadOp();
  return read && read.getType().isFloat(16) &&
         read.getBuffer().getDefiningOp<memref::AllocaOp>();
}

/// Whether `offset` is the counter plus something that the loop leaves alone.
static bool stepsByOne(Value offset, scf::ForOp loop) {
  if (offset == loop.getInductionVar())
    return true;
  auto sum = offset.getDefiningOp<arith::AddIOp>();
  return sum &&
         ((stepsByOne(sum.getLhs(), loop) && isInvariant(sum.getRhs(), loop)) ||
          (stepsByOne(sum.getRhs(), loop) && isInvariant(sum.getLhs(), loop)));
}

/// Whether two trips of `loop` may run interleaved: it writes only local tiles,
/// and each trip has an element of those to itself.
static bool canInterleave(scf::ForOp loop) {
  DenseMap<Value, WriteOp> writes;
  for (WriteOp write : loop.getOps<WriteOp>())
    if (!write.getBuffer().getDefiningOp<memref::AllocaOp>() ||
        isa<VectorType>(write.getValue().getType()) ||
        !stepsByOne(write.getOffset(), loop) ||
        !writes.try_emplace(write.getBuffer(), write).second)
      return false;
  return !contains(loop, [&](Operation *op) {
    if (auto read = dyn_cast<ReadOp>(op)) {
      WriteOp write = writes.lookup(read.getBuffer());
      return write && (write.getOffset() != read.getOffset() ||
                       write.getValue().getType() != read.getType());
    }
    // Device code calls only maths functions.
    if (isa<scf::IfOp, func::CallOp>(op) || op == loop)
      return false;
    return isa<WriteOp>(op) ? op->getParentOp() != loop
                            : op->getNumRegions() != 0 || !isPure(op);
  });
}

namespace {

class Packer {
public:
  explicit Packer(scf::ForOp loop) : loop(loop), b(loop) {}

  void run();

private:
  bool isAlignedPair(Value buffer, Value offset, Type type);
  bool shouldPair(Operation *op);
  Value getPair(Value value);
  void unpackOperands(Operation *op);
  void pair(Operation *op);
  Value convertSmallIntegers(Operation *op);

  scf::ForOp loop;
  KernelBuilder b;
  /// Each old value in the even trip, in the odd one, and in both.
  IRMapping lanes[2];
  DenseMap<Value, Value> pairs;
};

} // namespace

bool Packer::isAlignedPair(Value buffer, Value offset, Type type) {
  auto tile = buffer.getDefiningOp<memref::AllocaOp>();
  return tile && tile.getAlignment().value_or(0) >= 4 &&
         (type.isFloat(16) || type.isInteger(8)) && stepsByOne(offset, loop) &&
         getTrailingZeros(offset, loop.getInductionVar()) >= 1;
}

bool Packer::shouldPair(Operation *op) {
  if (auto read = dyn_cast<ReadOp>(op))
    return isAlignedPair(read.getBuffer(), read.getOffset(), read.getType()) &&
           llvm::any_of(op->getUsers(), [](Operation *user) {
             return hasPairedForm(user) || copiesHalf(user);
           });
  if (auto write = dyn_cast<WriteOp>(op))
    return pairs.contains(write.getValue()) &&
           isAlignedPair(write.getBuffer(), write.getOffset(),
                         write.getValue().getType());
  return hasPairedForm(op);
}

Value Packer::getPair(Value value) {
  Value &both = pairs[value];
  if (both)
    return both;
  auto type = VectorType::get(2, value.getType());
  Value even = lanes[0].lookupOrDefault(value);
  Value odd = lanes[1].lookupOrDefault(value);
  if (even == odd)
    return both = vector::BroadcastOp::create(b, type, even);
  return both = vector::FromElementsOp::create(b, type, ValueRange{even, odd});
}

/// Takes apart the pairs that `op`, or an op inside it, uses.
void Packer::unpackOperands(Operation *op) {
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (Value both = pairs.lookup(operand); both &&
                                              !lanes[0].contains(operand) &&
                                              !isDefinedOutside(operand, loop))
        for (int64_t lane : {0, 1})
          lanes[lane].map(operand, vector::ExtractOp::create(b, both, lane));
  });
}

void Packer::pair(Operation *op) {
  IRMapping operands;
  auto write = dyn_cast<WriteOp>(op);
  for (Value operand : op->getOperands()) {
    bool isAddress =
        isa<ReadOp, WriteOp>(op) && (!write || operand != write.getValue());
    operands.map(operand, isAddress ? lanes[0].lookupOrDefault(operand)
                                    : getPair(operand));
  }
  Operation *paired = b.clone(*op, operands);
  TypeSwitch<Operation *>(paired).Case<ReadOp, WriteOp>(
      [](auto access) { access.setAligned(true); });
  for (auto [old, result] : llvm::zip(op->getResults(), paired->getResults())) {
    result.setType(VectorType::get(2, old.getType()));
    pairs[old] = result;
  }
}

/// The pair for `op`, if it converts integers of so small a range that they fit
/// a 16-bit float's mantissa. From 2^10 on, a half's bits count in ones. So
/// adding the integers to those bits, and then subtracting 2^10, is exact, and
/// takes no conversion. A dequantising loop beside WGMMA is bound by those.
Value Packer::convertSmallIntegers(Operation *op) {
  auto rounding = dyn_cast<arith::TruncFOp>(op);
  Operation *conversion = rounding ? rounding.getIn().getDefiningOp() : nullptr;
  if (!isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(conversion) ||
      !hasPairedForm(op) || !TargetAttr::lookup(op).hasFeature(feature::wgmma))
    return {};
  Value integer = conversion->getOperand(0);
  auto type = cast<FloatType>(rounding.getType());
  int64_t power = int64_t(1) << (type.getFPMantissaWidth() - 1);
  if (!integer.getType().isInteger(32))
    return {};
  Interval range = IndexAnalysis().getRange(integer);
  if (range.min < (isa<arith::SIToFPOp>(conversion) ? -power : 0) ||
      range.max >= power)
    return {};
  int64_t least = range.min < 0 ? static_cast<int64_t>(range.min) : 0;
  if (range.max - least >= power)
    return {};

  auto base = b.getFloatAttr(type, static_cast<double>(power));
  int64_t bias = base.getValue().bitcastToAPInt().getSExtValue() - least;
  Value high =
      b.binary<arith::ShLIOp>(lanes[1].lookupOrDefault(integer), b.number(16));
  Value word = b.add(b.add(high, lanes[0].lookupOrDefault(integer)),
                     b.i32(bias << 16 | bias));
  auto pairType = VectorType::get(2, type);
  Value biased = AsPairOp::create(b, pairType, word);
  return arith::SubFOp::create(
      b, biased,
      vector::BroadcastOp::create(b, pairType,
                                  b.constant(type, power - least)));
}

void Packer::run() {
  Value counter = loop.getInductionVar();
  SmallVector<Operation *> ops = llvm::to_vector(
      llvm::make_pointer_range(loop.getBody()->without_terminator()));
  Value one = b.constant(counter.getType(), 1);
  Value two = b.constant(counter.getType(), 2);
  b.setInsertionPoint(loop.getBody()->getTerminator());
  lanes[1].map(counter, arith::AddIOp::create(
                            b, counter, one, arith::IntegerOverflowFlags::nsw));
  for (Operation *op : ops) {
    bool isSame = llvm::all_of(op->getResults(), [&](Value result) {
      return isInvariant(result, loop);
    });
    if (isSame && op->getNumResults() != 0) {
      lanes[1].map(op->getResults(), b.clone(*op, lanes[0])->getResults());
    } else if (Value both = convertSmallIntegers(op)) {
      pairs[op->getResult(0)] = both;
    } else if (shouldPair(op)) {
      pair(op);
    } else {
      unpackOperands(op);
      for (IRMapping &lane : lanes)
        b.clone(*op, lane);
    }
  }
  for (Operation *op : llvm::reverse(ops))
    op->erase();
  loop.setStep(two);
  eraseDeadOps(loop);
}

/// Replaces a loop that has one trip left by its body, with the counter folded.
static void removeIfSingleTrip(scf::ForOp loop) {
  IRRewriter rewriter(loop);
  SmallVector<Operation *> ops = llvm::to_vector(
      llvm::make_pointer_range(loop.getBody()->without_terminator()));
  if (failed(loop.promoteIfSingleIteration(rewriter)))
    return;
  for (Operation *op : ops) {
    SmallVector<Value> folded;
    rewriter.setInsertionPoint(op);
    if (isa<arith::AddIOp, arith::MulIOp>(op) &&
        succeeded(rewriter.tryFold(op, folded)) && !folded.empty())
      rewriter.replaceOp(op, folded);
  }
}

static bool gainsFromPairs(scf::ForOp loop) {
  std::optional<int64_t> limit = getConstantIntValue(loop.getUpperBound());
  return loop->hasAttr(attr::unroll) && loop.getNumResults() == 0 &&
         isZeroInteger(loop.getLowerBound()) && isOneInteger(loop.getStep()) &&
         limit && *limit % 2 == 0 &&
         llvm::any_of(loop.getOps(), [&](Operation &op) {
           return copiesHalf(&op) ||
                  (hasPairedForm(&op) && !isInvariant(op.getResult(0), loop));
         });
}

namespace {

struct PackPairsPass : tile::impl::PackPairsBase<PackPairsPass> {
  void runOnOperation() override {
    for (auto kernels : getOperation().getOps<gpu::GPUModuleOp>())
      for (scf::ForOp loop : collect<scf::ForOp>(kernels))
        if (gainsFromPairs(loop) && canInterleave(loop)) {
          Packer(loop).run();
          removeIfSingleTrip(loop);
        }
  }
};

} // namespace
