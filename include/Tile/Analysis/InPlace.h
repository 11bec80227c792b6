//===- InPlace.h - Whether an output may be an input too --------*- C++ -*-===//

#ifndef TILE_ANALYSIS_INPLACE_H
#define TILE_ANALYSIS_INPLACE_H

#include "Tile/Analysis/Accesses.h"

namespace mlir::tile {

/// Whether a caller may pass one tensor as both `output` and `input`: they have
/// one shape, and no element is read as input once it is written as output.
/// `accesses` are all of the program's, in order. False means "not proven".
bool canRunInPlace(IndexAnalysis &analysis, ArrayRef<Access> accesses,
                   Value output, Value input);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_INPLACE_H
