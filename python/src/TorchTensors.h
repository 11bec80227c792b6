//===- TorchTensors.h - What DLPack leaves out of a tensor ------*- C++ -*-===//

#ifndef TILE_PYTHON_TORCHTENSORS_H
#define TILE_PYTHON_TORCHTENSORS_H

#include "Tile/Runtime/ABI.h"

#include <nanobind/nanobind.h>

#include <memory_resource>
#include <string>
#include <vector>

namespace tile::python::torch {

/// Throws `Unusable` unless the memory that `tensor` describes exists, and
/// holds the values of the torch tensor `object`.
void checkMemory(nanobind::handle object, const TileTensor &tensor);

/// The torch tensors of one call.
class Operands {
public:
  explicit Operands(std::pmr::memory_resource *arena)
      : inputs(arena), written(arena), outputs(arena) {}

  void addInput(nanobind::handle tensor, bool isWritten);
  void addOutput(nanobind::handle tensor) { outputs.push_back(tensor); }

  /// Tells autograd that the kernel `name` is about to run on them.
  void announce(const std::string &name) const;

private:
  std::pmr::vector<nanobind::handle> inputs, written, outputs;
};

} // namespace tile::python::torch

#endif // TILE_PYTHON_TORCHTENSORS_H
