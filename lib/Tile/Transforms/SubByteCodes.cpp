//===- SubByteCodes.cpp - Between 4-bit codes and their bytes -------------===//
//
// The magnitudes of f4E2M1FN, with their codes and their bits in f8E4M3FN:
//
//   value  0     0.5   1     1.5   2     3     4     6
//   code   0     1     2     3     4     5     6     7
//   bits   0x00  0x30  0x38  0x3C  0x40  0x44  0x48  0x4C
//
//===----------------------------------------------------------------------===//

#include "SubByteCodes.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

/// The bits of 0.5 in f8E4M3FN. From code 2 on, the bits are `half + 4 * code`.
constexpr int64_t half = 0x30;
constexpr int64_t signOfCode = 8;

static Value mask(KernelBuilder &b, Value bits, int64_t kept) {
  return b.binary<arith::AndIOp>(bits, b.number(kept));
}

static Value shiftRight(KernelBuilder &b, Value bits, int64_t places) {
  return b.binary<arith::ShRSIOp>(bits, b.number(places));
}

Type tile::getHolderType(Type element) {
  if (auto integer = dyn_cast<IntegerType>(element))
    return IntegerType::get(element.getContext(), 8, integer.getSignedness());
  return Float8E4M3FNType::get(element.getContext());
}

Value tile::decodeSubByte(KernelBuilder &b, Value code, Type element) {
  Type byte = b.getI8Type();
  if (element.isUnsignedInteger())
    return b.resize(code, byte);
  if (isa<IntegerType>(element)) {
    Value biased = b.binary<arith::XOrIOp>(code, b.number(signOfCode));
    return b.resize(b.sub(biased, b.number(signOfCode)), byte);
  }
  Value magnitude = mask(b, code, 7);
  Value isSubnormal = b.less(magnitude, b.number(2));
  Value subnormal = b.mul(magnitude, b.number(half));
  Value normal = b.add(b.mul(magnitude, b.number(4)), b.number(half));
  Value bits = b.select(isSubnormal, subnormal, normal);
  Value sign = b.binary<arith::ShLIOp>(mask(b, code, signOfCode), b.number(4));
  return b.createOrFold<arith::BitcastOp>(getHolderType(element),
                                          b.resize(b.either(bits, sign), byte));
}

Value tile::encodeSubByte(KernelBuilder &b, Value held) {
  Value byte = b.createOrFold<arith::ExtUIOp>(
      b.getI32Type(), b.createOrFold<arith::BitcastOp>(b.getI8Type(), held));
  if (isa<IntegerType>(held.getType()))
    return mask(b, byte, 15);
  Value magnitude = mask(b, byte, 0x7F);
  Value isSubnormal =
      b.compare(KernelBuilder::Predicate::sle, magnitude, b.number(half));
  Value subnormal = shiftRight(b, magnitude, 5);
  Value normal = shiftRight(b, b.sub(magnitude, b.number(half)), 2);
  Value code = b.select(isSubnormal, subnormal, normal);
  return b.either(code, mask(b, shiftRight(b, byte, 4), signOfCode));
}

Value tile::roundToFloat4(KernelBuilder &b, Value wide) {
  auto real = [&](double value) -> Value {
    return arith::ConstantOp::create(b, b.getFloatAttr(wide.getType(), value));
  };
  Value magnitude = b.createOrFold<math::AbsFOp>(wide);
  magnitude = b.binary<arith::MinNumFOp>(magnitude, real(6));
  // The distance between neighbouring values is 0.5 below 2, and 1 below 4.
  Value unit = real(2);
  for (double limit : {4.0, 2.0}) {
    Value isBelow = b.createOrFold<arith::CmpFOp>(arith::CmpFPredicate::OLT,
                                                  magnitude, real(limit));
    unit = b.select(isBelow, real(limit / 4), unit);
  }
  Value units = b.createOrFold<math::RoundEvenOp>(
      b.binary<arith::DivFOp>(magnitude, unit));
  Value rounded =
      b.createOrFold<math::CopySignOp>(b.product(units, unit), wide);
  return b.createOrFold<SaturateOp>(b.getType<Float8E4M3FNType>(), rounded);
}
