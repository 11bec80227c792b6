//===- Architectures.cpp - The GPUs that Tile compiles for ----------------===//

#include "Tile/GPU/NVIDIA/IR/Architectures.h"
#include "Tile/IR/Dialect.h"

using namespace mlir;
using namespace mlir::tile;

const Architecture &tile::getArchitecture(TargetAttr target) {
  unsigned capability = target.getComputeCapability();
  for (const Architecture &known : llvm::reverse(architectures))
    if (known.capability <= capability)
      return known;
  return architectures[0];
}
