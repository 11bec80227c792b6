//===- ByteIndices.h - Take indices out of a word of bytes ------*- C++ -*-===//

#ifndef TILE_LIB_GPU_MEMORY_BYTEINDICES_H
#define TILE_LIB_GPU_MEMORY_BYTEINDICES_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// Where a byte of a wide load is an index, as in a histogram or a codebook,
/// takes it from its word with one instruction. A shift and a mask would merge
/// with the index's scaling, which the access can otherwise do for free.
/// With WGMMA it does the same for a byte that is cut into fields, which LLVM
/// would otherwise shift in 16 bits, and extend again for each field.
void extractByteIndices(KernelOp kernel);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_MEMORY_BYTEINDICES_H
