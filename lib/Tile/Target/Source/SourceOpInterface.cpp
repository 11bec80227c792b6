//===- SourceOpInterface.cpp - Another compiler's op in C -----------------===//

#include "Tile/Target/SourceOpInterface.h"

#include "Tile/Target/SourceOpInterface.cpp.inc"
