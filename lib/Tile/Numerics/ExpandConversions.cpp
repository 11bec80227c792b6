//===- ExpandConversions.cpp - Spell out conversions ----------------------===//
//
// Before:  %y = arith.truncf %x : vector<8xf32> to vector<8xbf16>
// After:   %y = func.call @float32x8_to_bfloat16x8(%x)
//
// Follows --tile-widen-floats, after which a narrow float converts only to f32
// and f64.
//
//===----------------------------------------------------------------------===//

#include "Expand.h"
#include "FloatFormats.h"
#include "Helpers.h"
#include "PassIncludes.h"
#include "Tile/Analysis/IndexAnalysis.h"
#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "Tile/GPU/NVIDIA/IR/Features.h"
#include "Tile/GPU/NVIDIA/IR/Ops.h"

#include <cmath>

namespace mlir::tile {
#define GEN_PASS_DEF_EXPANDCONVERSIONS
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile::numerics;

static bool hasFloat8Conversion(Formula x, Type element) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(element) &&
         getArchitecture(x.getTarget()).has(mlir::tile::Architecture::Float8);
}

static Formula widen(Formula x) {
  Type f32 = x.getBuilder().getF32Type();
  if (hasFloat8Conversion(x, x.getElementType()))
    return castSigned(
        x.emit<tile::DecodeFloat8Op>(Value(toBits(x)), x.getElementType()),
        f32);
  if (hasConversion(x.getTarget(), x.getElementType()))
    return castSigned(x, f32);

  // A bfloat16 that was just rounded need not be packed and unpacked.
  auto rounding = Value(x).getDefiningOp<arith::TruncFOp>();
  if (rounding && rounding->hasOneUse() && x.getElementType().isBF16() &&
      rounding.getIn().getType() == x.withElement(f32))
    return outline("nearest_bfloat16_as", roundToBFloat,
                   Formula(x.getFormulaContext(), rounding.getIn()));
  return outlineCast(x, f32, decodeFloat);
}

static Formula narrowFloat32(Formula x, FloatType element) {
  if (hasFloat8Conversion(x, element))
    return fromBits(x.emit<tile::EncodeFloat8Op>(Value(x), Type(element)),
                    element);
  if (hasConversion(x.getTarget(), element))
    return castSigned(x, element);
  return outlineCast(x, element,
                     [&](Formula x) { return encodeFloat(x, element); });
}

/// Whether `x` is an integer that f32 provably holds. It is worth asking only
/// for the loops that dequantise an operand of WGMMA.
static bool isExactInFloat32(Formula x, bool isSigned) {
  constexpr int64_t limit = 1 << 24;
  return Value(x).getType().isInteger(32) &&
         x.getTarget().hasFeature(tile::feature::wgmma) &&
         tile::Interval{tile::BigInt(isSigned ? -limit : 0),
                        tile::BigInt(limit)}
             .contains(tile::IndexAnalysis().getRange(Value(x)));
}

/// Rounds any integer or wide float to a narrow float, once.
static Formula narrow(Formula x, FloatType element, bool isSigned) {
  // f32 holds every integer that is in the range of a half or an 8-bit float.
  bool roundsTwice =
      x.isFloat() ? x.getWidth() == 64 : x.getWidth() >= 32 && element.isBF16();
  if (!roundsTwice || isExactInFloat32(x, isSigned))
    return narrowFloat32(castTo(x, x.getBuilder().getF32Type(), isSigned),
                         element);
  auto body = [&](Formula x) {
    return narrowFloat32(roundToOdd(x, isSigned), element);
  };
  return outlineCast(x, element, body, isSigned);
}

/// Truncates as a GPU does: to the nearest integer in range, and NaN to 0.
static Formula saturate(Formula x, IntegerType element, bool isSigned) {
  int valueBits = static_cast<int>(element.getWidth()) - (isSigned ? 1 : 0);
  int precision = static_cast<int>(
      cast<FloatType>(x.getElementType()).getFPMantissaWidth());
  double end = std::ldexp(1, valueBits);
  double gap = std::ldexp(1, std::max(valueBits - precision, 0));

  Formula number = select(isNaN(x), 0, x).named("number");
  Formula raised = atLeast(number, isSigned ? -end : 0).named("raised");
  Formula clamped = atMost(raised, end - gap).named("clamped");
  if (element.getWidth() < 32)
    return castSigned(castSigned(clamped, x.getBuilder().getI32Type()),
                      element);
  Formula result = castTo(clamped, element, isSigned);
  if (valueBits <= precision)
    return result;
  return select(x >= end, llvm::maxUIntN(valueBits), result);
}

static Expansion toInteger(Formula x, IntegerType element, bool isSigned) {
  if (element.getWidth() == 1)
    return isSigned ? x <= -1 : x >= 1;
  if (x.getTarget().isGPU())
    return {};
  auto body = [&](Formula x) { return saturate(x, element, isSigned); };
  return outline("saturated_" + spell(element, isSigned) + "_from", body, x);
}

static Expansion toFloat(Formula x, FloatType element, bool isSigned) {
  if (x.getWidth() == 1)
    return select(x, constant(x, x.withElement(element), isSigned ? -1 : 1), 0);
  if (element.getWidth() < 32)
    return narrow(x, element, isSigned);
  if (x.isFloat() && x.getWidth() < 32)
    return castSigned(widen(x), element);
  return {};
}

static Expansion expandConversion(Operation *op, ArrayRef<Formula> operands) {
  Type element = getElementTypeOrSelf(op->getResult(0));
  bool isSigned = !isa<arith::FPToUIOp, arith::UIToFPOp>(op);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return toInteger(operands[0], cast<IntegerType>(element), isSigned);
  if (isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp,
          tile::SaturateOp>(op))
    return toFloat(operands[0], cast<FloatType>(element), isSigned);
  return {};
}

namespace {

struct ExpandConversionsPass
    : tile::impl::ExpandConversionsBase<ExpandConversionsPass> {
  void runOnOperation() override {
    expandOps(getOperation(), expandConversion);
  }
};

} // namespace
