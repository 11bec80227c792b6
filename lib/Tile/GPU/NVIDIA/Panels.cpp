//===- Panels.cpp - Shared tiles as WGMMA and TMA address them ------------===//

#include "NVIDIA/Panels.h"
#include "NVIDIA/Machine.h"

using namespace mlir;
using namespace mlir::tile;

SwizzleAttr tile::findPanelSwizzle(MemRefType tile) {
  if (tile.getRank() < 2 || tile.getNumElements() == 0 ||
      tile.getDimSize(tile.getRank() - 2) % panelRows != 0)
    return {};
  int64_t element = getElementBytes(tile);
  int64_t bytes = getAlignment(tile.getShape().back() * element, lineBytes);
  if (bytes < widestAccess)
    return {};
  int64_t phases = bytes / widestAccess;
  return SwizzleAttr::get(tile.getContext(), widestAccess / element,
                          panelRows / phases, phases, /*panels=*/true);
}

int64_t tile::getPanelAlignment(MemRefType tile) {
  SwizzleAttr swizzle = getSwizzle(tile);
  return swizzle && swizzle.getPanels()
             ? panelRows * swizzle.getPhases() * widestAccess
             : 0;
}
