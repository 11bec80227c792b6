//===- Accumulators.cpp - The type that a reduction works in --------------===//

#include "Tile/Utils/Accumulators.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isNarrowFloat(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element && element.getWidth() < 32;
}

/// Whether the integer type `wide` has every value of `narrow`.
static bool holds(Type wide, Type narrow) {
  if (wide.isUnsignedInteger() && !narrow.isUnsignedInteger())
    return narrow.isInteger(1);
  return wide == narrow ||
         wide.getIntOrFloatBitWidth() > narrow.getIntOrFloatBitWidth();
}

Type tile::getAccumulatorType(Combiner combiner, Type source, Type dest) {
  MLIRContext *context = dest.getContext();
  if (isa<FloatType>(dest)) {
    bool rounds = combiner == Combiner::Add || dest.isFloat(8);
    return isNarrowFloat(dest) && rounds ? Float32Type::get(context) : dest;
  }
  if (dest.isInteger(1) ||
      llvm::is_contained({Combiner::And, Combiner::Or, Combiner::Xor},
                         combiner))
    return dest;
  // A cast would drop each fraction, and make a NaN take part as a zero.
  if (isa<FloatType>(source))
    return Float64Type::get(context);
  if (combiner == Combiner::Add || holds(dest, source))
    return dest;
  return holds(source, dest) || source.isInteger(64)
             ? source
             : IntegerType::get(context, 64);
}

Value tile::buildNeutral(KernelBuilder &b, Combiner combiner, Type element) {
  auto real = dyn_cast<FloatType>(element);
  if (!real || combiner == Combiner::Minimum || combiner == Combiner::Maximum)
    return b.identity(combiner, element);
  APFloat value = combiner == Combiner::Add
                      ? APFloat::getZero(real.getFloatSemantics(), true)
                      : APFloat::getQNaN(real.getFloatSemantics());
  return arith::ConstantOp::create(b, b.getFloatAttr(real, value));
}
