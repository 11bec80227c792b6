//===- TensorCores.cpp - The instructions that each GPU has ---------------===//

#include "NVIDIA/TensorCores.h"
#include "NVIDIA/Machine.h"
#include "Tile/GPU/NVIDIA/IR/Attributes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tile;

Type tile::getMultipliedType(GemmOp op, GemmOperand operand) {
  Type type = getElementTypeOrSelf(getMatrix(op, operand));
  return type.isF32() && op.getPrecision() == Precision::TF32
             ? FloatTF32Type::get(op.getContext())
             : type;
}

SmallVector<MMAAttrInterface> tile::getTensorCoreInstructions(GemmOp op) {
  Type a = getMultipliedType(op, GemmOperand::A);
  Type b = getMultipliedType(op, GemmOperand::B);
  SmallVector<MMAAttrInterface> instructions;
  if (!a.isFloat(8) ||
      getArchitecture(TargetAttr::lookup(op)).has(Architecture::Float8))
    llvm::append_range(instructions, MMASyncAttr::getAll(a, b));
  return instructions;
}
