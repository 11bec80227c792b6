//===- MapParameters.h - Tensor maps, from the host to a kernel -*- C++ -*-===//

#ifndef TILE_LIB_GPU_NVIDIA_MAPPARAMETERS_H
#define TILE_LIB_GPU_NVIDIA_MAPPARAMETERS_H

#include "Tile/GPU/NVIDIA/IR/Ops.h"
#include "Tile/Utils/KernelBuilder.h"

namespace mlir::tile {

/// Whether `tensor` is a parameter of the program around `kernel`, or a view of
/// one whose sizes the host can compute.
bool isKnownToHost(Value tensor, KernelOp kernel);

/// One of the maps that a kernel takes.
struct MapParameter {
  /// It stands before the kernel.
  TensorMapOp map;
  bool isWritten;
};

/// Moves the tensor maps of `kernel` out of it, merges equal ones, and has one
/// thread prefetch them. Fails, with a diagnostic, if the host cannot build
/// one.
FailureOr<SmallVector<MapParameter>> hoistTensorMaps(KernelOp kernel);

/// Replaces a map with what a launch of `grid` takes for it, and states what
/// that assumes of the call.
Value describeOnHost(KernelBuilder &b, MapParameter parameter, ValueRange grid);

} // namespace mlir::tile

#endif // TILE_LIB_GPU_NVIDIA_MAPPARAMETERS_H
