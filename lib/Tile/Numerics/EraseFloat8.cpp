//===- EraseFloat8.cpp - Hold 8-bit floats as i8 --------------------------===//
//
// Before:  %x = tile_machine.read %X[%i : i32] : memref<8xf8E5M2> -> f8E5M2
// After:   %x = tile_machine.read %X[%i : i32] : memref<8xf8E5M2> -> i8
//
// By now such values are only moved, so each changes its type where it stands.
//
//===----------------------------------------------------------------------===//

#include "PassIncludes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ERASEFLOAT8
#include "Tile/Numerics/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;

static Type erase(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.clone(erase(vector.getElementType()));
  return type.isFloat(8) ? IntegerType::get(type.getContext(), 8) : type;
}

static TypedAttr erase(TypedAttr constant) {
  Type type = erase(constant.getType());
  if (type == constant.getType())
    return constant;
  if (auto lanes = dyn_cast<DenseElementsAttr>(constant))
    return lanes.bitcast(getElementTypeOrSelf(type));
  return IntegerAttr::get(
      type, cast<FloatAttr>(constant).getValue().bitcastToAPInt());
}

static SmallVector<Type> erase(ArrayRef<Type> types) {
  return llvm::map_to_vector(types, [](Type type) { return erase(type); });
}

static void retype(Operation *op) {
  for (Value result : op->getResults())
    result.setType(erase(result.getType()));
  for (Region &region : op->getRegions())
    for (Value argument : region.getArguments())
      argument.setType(erase(argument.getType()));

  if (auto function = dyn_cast<FunctionOpInterface>(op))
    function.setType(function.cloneTypeWith(erase(function.getArgumentTypes()),
                                            erase(function.getResultTypes())));
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    constant.setValueAttr(erase(constant.getValue()));
  if (auto cast = dyn_cast<arith::BitcastOp>(op);
      cast && erase(cast.getIn().getType()) == cast.getType()) {
    cast.replaceAllUsesWith(cast.getIn());
    cast.erase();
  }
}

namespace {

struct EraseFloat8Pass : tile::impl::EraseFloat8Base<EraseFloat8Pass> {
  void runOnOperation() override {
    bool hasChanged = false;
    bool hasAtomic = false;
    getOperation().walk([&](Operation *op) {
      // As an i8, it would be added as an integer.
      if (isa<tile::UpdateOp>(op) && op->getResult(0).getType().isFloat(8)) {
        emitError(op->getLoc(), "atomics do not support 8-bit floats");
        hasAtomic = true;
      }
      auto changes = [](Type type) { return erase(type) != type; };
      hasChanged |= llvm::any_of(op->getResultTypes(), changes);
      for (Region &region : op->getRegions())
        hasChanged |= llvm::any_of(region.getArgumentTypes(), changes);
      retype(op);
    });
    // Run too early, it leaves ops that still compute with such values.
    if (hasAtomic || (hasChanged && failed(verify(getOperation()))))
      signalPassFailure();
  }
};

} // namespace
