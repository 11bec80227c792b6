//===- Target.cpp - What a #tile.target says of its machine ---------------===//

#include "Tile/IR/Dialect.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::tile;

TargetAttr TargetAttr::lookup(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto target = scope->getAttrOfType<TargetAttr>(attr::target))
      return target;
  return get(op->getContext(), TargetKind::C, "", "");
}

bool TargetAttr::isGPU() const {
  return getKind() == TargetKind::CUDA || getKind() == TargetKind::NVVM;
}

bool TargetAttr::hasFeature(StringRef feature) const {
  return llvm::is_contained(llvm::split(getFeatures(), ','), feature);
}

unsigned TargetAttr::getComputeCapability() const {
  StringRef arch = getArch();
  unsigned number = 0;
  return arch.consume_front("sm_") && !arch.consumeInteger(10, number) ? number
                                                                       : 0;
}

unsigned TargetAttr::getVectorBytes() const {
  if (hasFeature("avx512f"))
    return 64;
  return hasFeature("avx2") ? 32 : 16;
}
