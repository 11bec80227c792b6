//===- Utils.h - The headers that most passes need --------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_UTILS_H
#define TILE_TRANSFORMS_UTILS_H

#include "Tile/IR/Walk.h"
#include "Tile/Transforms/Addressing.h"
#include "Tile/Transforms/Guards.h"
#include "Tile/Transforms/Loops.h"
#include "Tile/Transforms/Programs.h"
#include "Tile/Transforms/Recompute.h"

#endif // TILE_TRANSFORMS_UTILS_H
