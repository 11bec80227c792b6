//===- Contributions.cpp - Read a store as an update ----------------------===//

#include "Contributions.h"
#include "Tile/Analysis/Accesses.h"
#include "Tile/Utils/KernelBuilder.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

/// How far back an update is followed. It bounds the work on `x = x + x`,
/// repeated.
constexpr int maxDepth = 8;

static unsigned getWidth(Value value) {
  return value.getType().getIntOrFloatBitWidth();
}

/// Whether `earlier` and `later` are in one block, and nothing between them
/// writes what `earlier` reads.
static bool readsStayValid(Operation *earlier, Operation *later) {
  SmallVector<Access> reads = getAccesses(earlier);
  return reads.empty() ||
         (earlier->getBlock() == later->getBlock() &&
          llvm::none_of(
              llvm::make_range(earlier->getIterator(), later->getIterator()),
              [&](Operation &op) {
                return mayConflict(reads, getAccesses(&op));
              }));
}

/// Whether two values that are both available at `user` are computed alike,
/// from memory that has not changed since.
static bool areEqual(Value lhs, Value rhs, Operation *user,
                     int depth = maxDepth) {
  if (lhs == rhs)
    return true;
  auto first = dyn_cast<OpResult>(lhs);
  auto second = dyn_cast<OpResult>(rhs);
  if (depth == 0 || !first || !second ||
      first.getResultNumber() != second.getResultNumber())
    return false;
  for (Operation *op : {first.getOwner(), second.getOwner()})
    if (isa<AllocOp>(op) || !wouldOpBeTriviallyDead(op) ||
        !readsStayValid(op, user))
      return false;
  DenseMap<Value, Value> inner;
  return OperationEquivalence::isEquivalentTo(
      first.getOwner(), second.getOwner(),
      [&](Value a, Value b) {
        return success(inner.contains(a) ? inner.at(a) == b
                                         : areEqual(a, b, user, depth - 1));
      },
      [&](Value a, Value b) { inner[a] = b; },
      OperationEquivalence::IgnoreLocations);
}

namespace {

class ContributionFinder {
public:
  ContributionFinder(StoreOp store, Combiner combiner)
      : store(store), combiner(combiner),
        element(store.getBuffer().getType().getElementType()) {}

  /// Whether `value` is the element, combined with any number of terms. If so,
  /// `terms` has them, innermost first.
  bool find(Value value, int depth = maxDepth);
  /// Null if there are no terms.
  Value build();

private:
  bool isIntegerExtreme() const {
    return isa<IntegerType>(element) &&
           (combiner == Combiner::Min || combiner == Combiner::Max);
  }
  bool keepsValues(bool isSigned, unsigned width) const;
  bool keepsElement(Operation *op) const;
  bool combines(Operation *op) const;
  bool readsElement(LoadOp load) const;
  Value buildTerm(KernelBuilder &b, OpOperand &term) const;

  StoreOp store;
  Combiner combiner;
  Type element;
  SmallVector<OpOperand *> terms;
};

} // namespace

/// Whether an integer of `width` bits that holds the element has the element's
/// value when it is read as signed, or else as unsigned.
bool ContributionFinder::keepsValues(bool isSigned, unsigned width) const {
  if (element.isUnsignedInteger() || element.isInteger(1))
    return !isSigned || width > element.getIntOrFloatBitWidth();
  return isSigned;
}

/// Whether `op` is a conversion that the element survives. An extreme needs its
/// value, and the other combiners only its bits.
bool ContributionFinder::keepsElement(Operation *op) const {
  if (!isa<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::ExtUIOp,
           arith::TruncIOp>(op) ||
      getWidth(op->getOperand(0)) < element.getIntOrFloatBitWidth())
    return false;
  return !isIntegerExtreme() || isa<arith::TruncIOp>(op) ||
         keepsValues(isa<arith::ExtSIOp>(op), getWidth(op->getOperand(0)));
}

bool ContributionFinder::combines(Operation *op) const {
  auto orders = [&](bool isSigned) {
    return keepsValues(isSigned, getWidth(op->getResult(0)));
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case<arith::AddFOp, arith::SubFOp, arith::AddIOp, arith::SubIOp>(
          [&](auto) {
            // Bools accumulate by `or`, and add by `xor`.
            return combiner == Combiner::Add && !element.isInteger(1);
          })
      .Case<arith::MinSIOp, arith::MinUIOp>([&](auto) {
        return combiner == Combiner::Min && orders(isa<arith::MinSIOp>(op));
      })
      .Case<arith::MaxSIOp, arith::MaxUIOp>([&](auto) {
        return combiner == Combiner::Max && orders(isa<arith::MaxSIOp>(op));
      })
      .Case([&](arith::MinNumFOp) { return combiner == Combiner::Min; })
      .Case([&](arith::MaxNumFOp) { return combiner == Combiner::Max; })
      .Case([&](arith::MinimumFOp) { return combiner == Combiner::Minimum; })
      .Case([&](arith::MaximumFOp) { return combiner == Combiner::Maximum; })
      .Case([&](arith::AndIOp) { return combiner == Combiner::And; })
      .Case([&](arith::OrIOp) { return combiner == Combiner::Or; })
      .Case([&](arith::XOrIOp) { return combiner == Combiner::Xor; })
      .Default(false);
}

bool ContributionFinder::readsElement(LoadOp load) const {
  StoreOp update = store;
  return load.getBuffer() == update.getBuffer() &&
         readsStayValid(load, update) &&
         llvm::equal(
             load.getIndices(), update.getIndices(),
             [&](Value lhs, Value rhs) { return areEqual(lhs, rhs, update); });
}

bool ContributionFinder::find(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  while (op && keepsElement(op))
    op = op->getOperand(0).getDefiningOp();
  if (auto load = dyn_cast_if_present<LoadOp>(op))
    return readsElement(load);
  if (!op || depth == 0 || !combines(op))
    return false;
  unsigned sides = isa<arith::SubFOp, arith::SubIOp>(op) ? 1 : 2;
  for (unsigned side = 0; side < sides; ++side)
    if (find(op->getOperand(side), depth - 1)) {
      terms.push_back(&op->getOpOperand(1 - side));
      return true;
    }
  return false;
}

/// An integer term gets the element's type, and a float keeps its own.
Value ContributionFinder::buildTerm(KernelBuilder &b, OpOperand &term) const {
  Operation *op = term.getOwner();
  Value value = term.get();
  Type type = value.getType();
  if (isa<FloatType>(type))
    return isa<arith::SubFOp>(op) ? b.createOrFold<arith::NegFOp>(value)
                                  : value;
  if (isa<arith::SubIOp>(op))
    value = b.sub(b.constant(type, 0), value);
  // A term that loses to every element must still lose once it is truncated.
  if (isIntegerExtreme() && type != getValueType(element)) {
    Value limit = b.convert(b.identity(combiner, element), element, type);
    Operation *clamped = b.clone(*op);
    clamped->setOperands({value, limit});
    value = clamped->getResult(0);
  }
  return b.resize(value, getValueType(element));
}

Value ContributionFinder::build() {
  KernelBuilder b(store);
  Value total;
  for (OpOperand *operand : terms) {
    Value term = buildTerm(b, *operand);
    if (!total) {
      total = term;
      continue;
    }
    Type type =
        getWidth(term) > getWidth(total) ? term.getType() : total.getType();
    total =
        isa<FloatType>(type)
            ? b.combine(combiner, type, b.convert(total, total.getType(), type),
                        b.convert(term, term.getType(), type))
            : b.combine(combiner, element, total, term);
  }
  if (!total || !isa<FloatType>(element))
    return total;
  // A sum that is kept in f32 may leave out a rounding that allows contraction.
  if (total.getType().isF32() && element.getIntOrFloatBitWidth() < 32)
    return arith::TruncFOp::create(
        b, element, total, arith::RoundingModeAttr(),
        b.getAttr<arith::FastMathFlagsAttr>(arith::FastMathFlags::contract));
  return b.convert(total, total.getType(), element);
}

Value tile::buildContribution(StoreOp store, Combiner combiner) {
  ContributionFinder finder(store, combiner);
  return finder.find(store.getValue()) ? finder.build() : Value();
}
