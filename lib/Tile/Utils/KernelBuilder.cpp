//===- KernelBuilder.cpp - Build scalar code and loops briefly ------------===//

#include "Tile/Utils/KernelBuilder.h"
#include "Tile/IR/Names.h"
#include "Tile/Utils/Guards.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

KernelBuilder::KernelBuilder(Operation *op)
    : ImplicitLocOpBuilder(withoutName(op->getLoc()), op) {}

static unsigned getWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
}

Value KernelBuilder::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr scalar =
      isa<FloatType>(element)
          ? TypedAttr(getFloatAttr(element, static_cast<double>(value)))
          : getIntegerAttr(element, APInt(getWidth(type), value, true, true));
  if (auto vector = dyn_cast<VectorType>(type))
    scalar = DenseElementsAttr::get(vector, Attribute(scalar));
  return arith::ConstantOp::create(*this, scalar);
}

Value KernelBuilder::materialize(OpFoldResult value) {
  if (isa<Value>(value))
    return cast<Value>(value);
  int64_t number = *getConstantIntValue(value);
  return llvm::isInt<32>(number) ? i32(number) : i64(number);
}

Value KernelBuilder::resize(OpFoldResult mixed, Type element) {
  if (isa<Attribute>(mixed))
    return constant(element, *getConstantIntValue(mixed));
  auto value = cast<Value>(mixed);
  Type type = withElement(value.getType(), element);
  if (getElementTypeOrSelf(value).isIndex() != element.isIndex())
    return createOrFold<arith::IndexCastOp>(type, value);
  if (getWidth(type) > getWidth(value.getType()))
    return createOrFold<arith::ExtSIOp>(type, value);
  if (getWidth(type) < getWidth(value.getType()))
    return createOrFold<arith::TruncIOp>(type, value);
  return value;
}

Value KernelBuilder::splat(Value value, int64_t lanes) {
  if (isa<VectorType>(value.getType()))
    return value;
  return createOrFold<vector::BroadcastOp>(
      VectorType::get(lanes, value.getType()), value);
}

std::pair<Value, Value> KernelBuilder::unify(OpFoldResult lhs,
                                             OpFoldResult rhs) {
  Value a = materialize(lhs);
  Value b = materialize(rhs);
  if (a.getType() == b.getType())
    return {a, b};
  Type element =
      getIntegerType(std::max(getWidth(a.getType()), getWidth(b.getType())));
  a = resize(a, element);
  b = resize(b, element);
  for (Type type : {a.getType(), b.getType()})
    if (auto vector = dyn_cast<VectorType>(type))
      return {splat(a, vector.getNumElements()),
              splat(b, vector.getNumElements())};
  return {a, b};
}

Value KernelBuilder::compare(Predicate predicate, OpFoldResult lhs,
                             OpFoldResult rhs) {
  auto [a, b] = unify(lhs, rhs);
  return createOrFold<arith::CmpIOp>(predicate, a, b);
}

Value KernelBuilder::both(Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return binary<arith::AndIOp>(a, b);
}

Value KernelBuilder::negate(Value condition) {
  return binary<arith::XOrIOp>(condition, constant(condition.getType(), 1));
}

SmallVector<Value> KernelBuilder::delinearize(Value index,
                                              ArrayRef<OpFoldResult> extents) {
  SmallVector<Value> coordinates(extents.size());
  for (size_t dim = extents.size() - 1; dim > 0; --dim) {
    coordinates[dim] = rem(index, extents[dim]);
    index = div(index, extents[dim]);
  }
  coordinates[0] = index;
  return coordinates;
}

Value KernelBuilder::convert(Value value, Type from, Type to) {
  Type source = value.getType();
  Type dest = withElement(source, getValueType(to));
  if (source == dest)
    return value;
  // A scale has no zero to compare with.
  if (to.isInteger(1) && !isa<Float8E8M0FNUType>(from)) {
    Value zero = constant(source, 0);
    return isa<FloatType>(from) ? createOrFold<arith::CmpFOp>(
                                      arith::CmpFPredicate::UNE, value, zero)
                                : compare(Predicate::ne, value, zero);
  }
  bool fromUnsigned = from.isUnsignedInteger() || from.isInteger(1);
  if (isa<IntegerType>(from) && isa<IntegerType>(to))
    return fromUnsigned && getWidth(to) > getWidth(from)
               ? createOrFold<arith::ExtUIOp>(dest, value)
               : resize(value, getValueType(to));

  // Floats of 8 and 4 bits, and float16 against bfloat16, meet through float32,
  // except where that would round twice.
  auto isByteFloat = [](Type type) {
    return isa<FloatType>(type) && getWidth(type) <= 8;
  };
  bool bothFloat = isa<FloatType>(from) && isa<FloatType>(to);
  if (isByteFloat(to) && (from.isF32() || from.isF64()))
    return createOrFold<SaturateOp>(dest, value);
  if (!from.isF32() && !to.isF32() &&
      (isByteFloat(from) || isByteFloat(to) ||
       (bothFloat && getWidth(from) == getWidth(to))))
    return convert(convert(value, from, getF32Type()), getF32Type(), to);
  if (bothFloat)
    return getWidth(to) > getWidth(from)
               ? createOrFold<arith::ExtFOp>(dest, value)
               : createOrFold<arith::TruncFOp>(dest, value);
  if (isa<FloatType>(to))
    return fromUnsigned ? createOrFold<arith::UIToFPOp>(dest, value)
                        : createOrFold<arith::SIToFPOp>(dest, value);
  return to.isUnsignedInteger() ? createOrFold<arith::FPToUIOp>(dest, value)
                                : createOrFold<arith::FPToSIOp>(dest, value);
}

static arith::AtomicRMWKind getKind(Combiner combiner, Type element) {
  using Kind = arith::AtomicRMWKind;
  bool isFloat = isa<FloatType>(element);
  bool isUnsigned = element.isUnsignedInteger() || element.isInteger(1);
  Kind min = isUnsigned ? Kind::minu : Kind::mins;
  Kind max = isUnsigned ? Kind::maxu : Kind::maxs;
  switch (combiner) {
  case Combiner::Add:
    return isFloat ? Kind::addf : element.isInteger(1) ? Kind::ori : Kind::addi;
  case Combiner::Min:
    return isFloat ? Kind::minnumf : min;
  case Combiner::Max:
    return isFloat ? Kind::maxnumf : max;
  case Combiner::Minimum:
    return isFloat ? Kind::minimumf : min;
  case Combiner::Maximum:
    return isFloat ? Kind::maximumf : max;
  case Combiner::And:
    return Kind::andi;
  case Combiner::Or:
    return Kind::ori;
  case Combiner::Xor:
    return Kind::xori;
  case Combiner::Exchange:
    return Kind::assign;
  }
  llvm_unreachable("unknown combiner");
}

Value KernelBuilder::combine(Combiner combiner, Type element, Value lhs,
                             Value rhs) {
  if (combiner == Combiner::Exchange)
    return rhs;
  if (isa<FloatType>(element) && getWidth(element) == 8) {
    Type wide = getF32Type();
    return convert(combine(combiner, wide, convert(lhs, element, wide),
                           convert(rhs, element, wide)),
                   wide, element);
  }
  return arith::getReductionOp(getKind(combiner, element), *this, getLoc(), lhs,
                               rhs);
}

Value KernelBuilder::identity(Combiner combiner, Type element) {
  if (!isa<FloatType>(element))
    return arith::getIdentityValue(getKind(combiner, element),
                                   getValueType(element), *this, getLoc());
  if (combiner == Combiner::Add)
    return constant(element, 0);
  const auto &semantics = cast<FloatType>(element).getFloatSemantics();
  bool lowest = combiner == Combiner::Max || combiner == Combiner::Maximum;
  APFloat value = APFloat::semanticsHasInf(semantics)
                      ? APFloat::getInf(semantics, lowest)
                      : APFloat::getLargest(semantics, lowest);
  return arith::ConstantOp::create(*this, getFloatAttr(element, value));
}

Value KernelBuilder::product(Value lhs, Value rhs) {
  return isa<FloatType>(getElementTypeOrSelf(lhs))
             ? binary<arith::MulFOp>(lhs, rhs)
             : mul(lhs, rhs);
}

Value KernelBuilder::alloc(ArrayRef<int64_t> shape, Type element, Scope scope,
                           const Twine &name) {
  return AllocOp::create(*this, withName(getLoc(), name),
                         getTileType(shape, element, scope));
}

Value KernelBuilder::load(Value buffer, ValueRange indices) {
  return LoadOp::create(*this, buffer, indices);
}

void KernelBuilder::store(Value value, Value buffer, ValueRange indices) {
  StoreOp::create(*this, value, buffer, indices);
}

AtomicOp KernelBuilder::atomic(Combiner combiner, Value value, Value buffer,
                               ValueRange indices) {
  return AtomicOp::create(*this, combiner, value, buffer, indices);
}

AccumulateOp KernelBuilder::accumulate(Combiner combiner, Value value,
                                       Value buffer, ValueRange indices) {
  return AccumulateOp::create(*this, combiner, value, buffer, indices);
}

scf::ForOp KernelBuilder::loop(OpFoldResult first, OpFoldResult limit,
                               const Twine &name,
                               function_ref<void(Value)> body) {
  auto [lower, upper] = unify(first, limit);
  auto op =
      scf::ForOp::create(*this, lower, upper, constant(lower.getType(), 1));
  op.getInductionVar().setLoc(withName(getLoc(), name));
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  body(op.getInductionVar());
  return op;
}

ParallelOp KernelBuilder::parallel(ArrayRef<OpFoldResult> extents,
                                   function_ref<void(ValueRange)> body) {
  SmallVector<Location> names;
  for (size_t dim = 0; dim < extents.size(); ++dim)
    names.push_back(
        withName(getLoc(), Twine(static_cast<char>('i' + dim % 18))));
  auto op = ParallelOp::create(*this, extents, names);
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  body(op.getCoordinates());
  return op;
}

ParallelOp KernelBuilder::forEach(ArrayRef<OpFoldResult> extents,
                                  function_ref<void(ValueRange)> body) {
  if (!extents.empty())
    return parallel(extents, body);
  return parallel(number(1), [&](ValueRange) { body({}); });
}

void KernelBuilder::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  body();
}

void KernelBuilder::barrier() {
  BarrierOp::create(*this, /*warp=*/false, IntegerAttr(), IntegerAttr(),
                    /*arrive=*/false);
}

Value KernelBuilder::named(Value value, const Twine &name) {
  Operation *op = value.getDefiningOp();
  if (op && !op->hasTrait<OpTrait::ConstantLike>() &&
      !isa<NameLoc>(op->getLoc()) && !name.str().empty())
    op->setLoc(withName(op->getLoc(), name));
  return value;
}

void KernelBuilder::take(Block *block) {
  auto end = block->end();
  if (!block->empty() && block->back().hasTrait<OpTrait::IsTerminator>())
    --end;
  getInsertionBlock()->getOperations().splice(
      getInsertionPoint(), block->getOperations(), block->begin(), end);
}
