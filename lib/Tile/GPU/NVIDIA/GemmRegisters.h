//===- GemmRegisters.h - The registers that GEMMs tie up --------*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_GEMMREGISTERS_H
#define TILE_LIB_GPU_NVIDIA_GEMMREGISTERS_H

#include "Tile/IR/Ops.h"

namespace mlir::tile {

/// For each of a kernel's `gemms`, an estimate of the most registers that the
/// other fragments of GEMMs take in one thread while its accumulator is alive.
/// Its own A is not among them.
DenseMap<Operation *, int64_t> countOtherRegisters(ArrayRef<GemmOp> gemms);

/// Gives `loop`, which stays rolled, its own copy of each fragment that `wgmma`
/// touches. A tile that such a loop indexes is in memory, and the instruction
/// needs registers that nothing else touches until its wait.
void copyWGMMAFragments(ParallelOp loop);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_GEMMREGISTERS_H
